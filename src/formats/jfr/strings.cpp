#include "formats/jfr/strings.hpp"

#include <iterator>

#include <utf8.h>

namespace hotscope::formats::jfr {
namespace {

enum StringForm : std::uint8_t { kNull, kEmpty, kPooled, kUtf8, kUtf16, kLatin1 };

std::string from_utf16(Cursor& cursor) {
  constexpr char32_t kReplacement = 0xfffd;
  std::string text;
  char32_t lead = 0;
  for (auto left = cursor.count(); left > 0; --left) {
    char32_t code = static_cast<char16_t>(cursor.small_varint());
    const auto surrogate = code & 0xfc00U;
    if (surrogate == 0xdc00U) code = lead == 0 ? kReplacement : 0x10000 + ((lead & 0x3ffU) << 10U) + (code & 0x3ffU);
    lead = surrogate == 0xd800U ? code : 0;
    if (lead == 0 && text.size() < kLongestString) utf8::unchecked::append(code, std::back_inserter(text));
  }
  return text;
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
