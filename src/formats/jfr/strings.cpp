#include "formats/jfr/strings.hpp"

#include <iterator>

#include <utf8.h>

#include "base/java_text.hpp"

namespace hotscope::formats::jfr {
namespace {

enum StringForm : std::uint8_t { kNull, kEmpty, kPooled, kUtf8, kUtf16, kLatin1 };

std::string from_utf16(Cursor& cursor) {
  std::u16string chars;
  for (auto left = cursor.count(); left > 0; --left) {
    const auto next = static_cast<char16_t>(cursor.small_varint());
    if (chars.size() < kLongestString) chars += next;
  }
  return from_java_chars(chars);
}

}  // namespace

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
    cursor.skip_varints(cursor.count());
  } else if (form > kLatin1) {
    cursor.fail();
  }
}

}  // namespace hotscope::formats::jfr
