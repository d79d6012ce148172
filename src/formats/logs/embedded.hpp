#pragma once

#include <string_view>

#include "formats/format.hpp"
#include "formats/text/lines.hpp"

namespace hotscope::formats {

/// Reads text of another kind that a file holds within itself, as a recording holds thread dumps.
inline Reading read_embedded(std::string_view kind, std::string_view text) {
  for (const Format* format : all_parsers()) {
    if (format->kind == kind && !text.empty()) return read_as(*format, text);
  }
  return {};
}

}  // namespace hotscope::formats
