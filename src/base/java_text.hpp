#pragma once

#include <string>
#include <string_view>

namespace hotscope {

/// UTF-8 for a Java string's characters. A surrogate may stand alone there, and becomes U+FFFD.
std::string from_java_chars(std::u16string_view chars);

}  // namespace hotscope
