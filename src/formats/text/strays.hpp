// What editors, web pages, terminals and `logrotate copytruncate` put into text: no-break and zero-width spaces, byte
// order marks, HTML's entities, curly quotes, the fences of code, colour codes and zero bytes. A fence becomes a CR.
#pragma once

#include <string>
#include <string_view>

namespace hotscope::formats {

/// Quick, and false for nearly all clean text.
bool may_hold_strays(std::string_view text);
void copy_without_strays(std::string_view text, std::string& out);

}  // namespace hotscope::formats
