// The forms in which a recording stores text.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "formats/jfr/cursor.hpp"

namespace hotscope::formats::jfr {

/// A string in place, or the key of one in the pool of strings.
struct StoredString {
  std::string text;
  std::optional<std::uint64_t> key;
};

/// Longer text is cut to this.
constexpr std::size_t kLongestString = 4096;

StoredString read_string(Cursor& cursor);
/// Empty unless it is stored as UTF-8.
std::string_view string_in_place(Cursor& cursor);
void skip_string(Cursor& cursor);

}  // namespace hotscope::formats::jfr
