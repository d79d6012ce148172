#pragma once

#include <span>
#include <string_view>

namespace hotscope {

/// A file that the build put into the binary; see cmake/generated.cmake.
struct EmbeddedFile {
  std::string_view name;
  std::string_view content;
};

}  // namespace hotscope
