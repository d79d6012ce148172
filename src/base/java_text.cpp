#include "base/java_text.hpp"

#include <iterator>

#include <utf8/unchecked.h>

namespace hotscope {

std::string from_java_chars(std::u16string_view chars) {
  std::string text;
  for (std::size_t i = 0; i < chars.size(); ++i) {
    char32_t code = chars[i];
    if (code >> 10U == 0x36 && i + 1 < chars.size() && chars[i + 1] >> 10U == 0x37) {
      code = 0x10000 + ((code & 0x3ffU) << 10U | (chars[++i] & 0x3ffU));
    }
    utf8::unchecked::append(code >> 11U == 0x1b ? U'\ufffd' : code, std::back_inserter(text));
  }
  return text;
}

}  // namespace hotscope
