// A chunk describes its own types, so no JDK's field order is assumed anywhere.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/result.hpp"
#include "formats/jfr/cursor.hpp"

namespace hotscope::formats::jfr {

/// Of metadata elements, and of values within values. The JDK's own go five deep.
constexpr int kDeepestNesting = 16;

enum class Encoding : std::uint8_t { kByte, kInt, kLong, kFloat, kDouble, kString, kStruct };

struct Type;

struct Field {
  std::string name;
  const Type* type = nullptr;
  bool pooled = false;  // The value is a key into its type's constant pool.
  bool array = false;
  bool is_varint = false;  // A key or a whole number, as nearly all are.
};

struct Type {
  std::string name;
  Encoding encoding = Encoding::kStruct;
  std::vector<Field> fields;
  std::size_t index = 0;  // Counts the chunk's types from zero, which their ids do not.
};

using Types = std::map<std::uint64_t, Type>;

Result<Types> read_metadata(Cursor cursor);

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
