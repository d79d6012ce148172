#include "formats/jfr/metadata.hpp"

#include <algorithm>
#include <array>
#include <iterator>

#include <utf8.h>

#include "base/text.hpp"

namespace hotscope::formats::jfr {
namespace {

// A JDK declares some 300 types with 2,500 strings.
constexpr std::uint64_t kMostStrings = 500'000;
constexpr std::size_t kMostFields = 100'000;
constexpr std::size_t kMostTypes = 20'000;
constexpr std::size_t kLongestName = 256;

enum StringForm : std::uint8_t { kNull, kEmpty, kPooled, kUtf8, kUtf16, kLatin1 };

std::string from_utf16(Cursor& cursor) {
  constexpr char32_t kReplacement = 0xfffd;
  std::string text;
  char32_t lead = 0;
  for (auto left = cursor.count(); left > 0; --left) {
    char32_t code = static_cast<char16_t>(cursor.varint());
    const auto surrogate = code & 0xfc00U;
    if (surrogate == 0xdc00U) code = lead == 0 ? kReplacement : 0x10000 + ((lead & 0x3ffU) << 10U) + (code & 0x3ffU);
    lead = surrogate == 0xd800U ? code : 0;
    if (lead == 0 && text.size() < kLongestString) utf8::unchecked::append(code, std::back_inserter(text));
  }
  return text;
}

Encoding encoding_of(std::string_view type) {
  if (type == "boolean" || type == "byte") return Encoding::kByte;
  if (type == "char" || type == "short" || type == "int") return Encoding::kInt;
  if (type == "long") return Encoding::kLong;
  if (type == "float") return Encoding::kFloat;
  if (type == "double") return Encoding::kDouble;
  return type == "java.lang.String" ? Encoding::kString : Encoding::kStruct;
}

/// The metadata is a tree of elements whose names and attributes are indexes into one list of strings.
class TreeReader {
 public:
  explicit TreeReader(Cursor cursor) : cursor_(cursor) {}

  Result<Types> read() {
    const auto count = cursor_.count();
    if (count > kMostStrings) return fail(Fault::kLimit, "its metadata has more than {} strings", kMostStrings);
    for (std::uint64_t i = 0; i < count; ++i) strings_.push_back(read_string(cursor_).text);
    read_element(nullptr, 0);
    if (cursor_.failed()) return fail(Fault::kMalformed, "its metadata is damaged, or past the limits on types");
    for (const auto& [owner, position, id] : links_) {
      const auto type = types_.find(id);
      if (type == types_.end()) return fail(Fault::kMalformed, "a field of {} has no type", owner->name);
      auto& field = owner->fields[position];
      const auto encoding = type->second.encoding;
      field.type = &type->second;
      field.is_varint = !field.array && (field.pooled || encoding == Encoding::kInt || encoding == Encoding::kLong);
    }
    return std::move(types_);
  }

 private:
  struct Attributes {
    std::string_view name;
    std::optional<std::uint64_t> type_id;
    bool pooled = false;
    bool array = false;
  };

  struct Link {
    Type* owner;
    std::size_t field;
    std::uint64_t type_id;
  };

  std::string_view next_string() {
    const auto index = cursor_.varint();
    if (index < strings_.size()) return std::string_view(strings_[index]).substr(0, kLongestName);
    cursor_.fail();
    return {};
  }

  Attributes read_attributes() {
    Attributes read;
    for (auto left = cursor_.count(); left > 0; --left) {
      const auto key = next_string();
      const auto value = next_string();
      if (key == "name") read.name = value;
      if (key == "id" || key == "class") read.type_id = parse_number<std::uint64_t>(value);
      if (key == "constantPool") read.pooled = value == "true";
      if (key == "dimension") read.array = value != "0";
    }
    return read;
  }

  void read_element(Type* owner, int depth) {
    if (depth > kDeepestNesting || links_.size() > kMostFields || types_.size() > kMostTypes) cursor_.fail();
    const auto element = next_string();
    const auto [name, type_id, pooled, array] = read_attributes();
    Type* declared = nullptr;
    if (element == "class" && type_id) {
      Type type{.name = std::string(name), .encoding = encoding_of(name), .index = types_.size()};
      const auto [entry, is_new] = types_.emplace(*type_id, std::move(type));
      if (is_new) declared = &entry->second;
    } else if (element == "field" && type_id && owner != nullptr) {
      links_.push_back({owner, owner->fields.size(), *type_id});
      owner->fields.push_back({.name = std::string(name), .pooled = pooled, .array = array});
    }
    for (auto left = cursor_.count(); left > 0 && !cursor_.failed(); --left) read_element(declared, depth + 1);
  }

  Cursor cursor_;
  std::vector<std::string> strings_;
  Types types_;
  std::vector<Link> links_;
};

}  // namespace

Result<Types> read_metadata(Cursor cursor) {
  cursor.varint();  // Size
  if (cursor.varint() != 0) return fail(Fault::kMalformed, "its metadata is not where its header says");
  for (int i = 0; i < 3; ++i) cursor.varint();  // Start, duration and serial number
  return TreeReader(cursor).read();
}

StoredString read_string(Cursor& cursor) {
  StoredString stored;
  switch (cursor.byte()) {
    case kNull:
    case kEmpty:
      break;
    case kPooled:
      stored.key = cursor.varint();
      break;
    case kUtf8:
      stored.text = cursor.counted_bytes().substr(0, kLongestString);
      break;
    case kUtf16:
      stored.text = from_utf16(cursor);
      break;
    case kLatin1:
      for (const unsigned char c : cursor.counted_bytes().substr(0, kLongestString)) {
        utf8::unchecked::append(c, std::back_inserter(stored.text));
      }
      break;
    default:
      cursor.fail();
  }
  return stored;
}

std::string_view string_in_place(Cursor& cursor) { return cursor.byte() == kUtf8 ? cursor.counted_bytes() : ""; }

void skip_string(Cursor& cursor) {
  const auto form = cursor.byte();
  if (form == kPooled) {
    cursor.varint();
  } else if (form == kUtf8 || form == kLatin1) {
    cursor.counted_bytes();
  } else if (form == kUtf16) {
    for (auto left = cursor.count(); left > 0; --left) cursor.varint();
  } else if (form > kLatin1) {
    cursor.fail();
  }
}

}  // namespace hotscope::formats::jfr
