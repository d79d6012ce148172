#include "formats/text/strays.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.hpp"

namespace hotscope::formats {
namespace {

using namespace std::string_view_literals;

// Without &apos;, which a compilation log has within its quoted values.
constexpr std::array<std::pair<std::string_view, std::string_view>, 9> kStrays{{
    {"\xc2\xa0", " "},
    {"\xe2\x80\x8b", ""},
    {"\xef\xbb\xbf", ""},
    {"\0"sv, ""},
    {"&lt;", "<"},
    {"&gt;", ">"},
    {"&quot;", "\""},
    {"&#39;", "'"},
    {"&#x27;", "'"},
}};

/// The length of the terminal's escape sequence at the start of `text`.
std::size_t escape_length(std::string_view text) {
  if (!text.starts_with("\x1b[")) return text.starts_with("\x1b(B") ? 3 : 1;
  return std::min(text.find_first_not_of("0123456789;?", 2), text.size() - 1) + 1;
}

}  // namespace

bool may_hold_strays(std::string_view text) {
  const auto holds = [&](char c) { return text.find(c) != std::string_view::npos; };
  return std::ranges::any_of("\x1b\xc2\xe2\xef\0"sv, holds) ||
         (holds('&') && (contains(text, "&gt;") || contains(text, "&lt;") || contains(text, "&quot;")));
}

void copy_without_strays(std::string_view text, std::string& out) {
  out.clear();
  while (!text.empty()) {
    const auto plain = std::find_if(text.begin(), text.end(), [](char c) {
      return static_cast<unsigned char>(c) >= 0xc2 || c == '\x1b' || c == '\0' || c == '&';
    });
    out.append(text.begin(), plain);
    text = {plain, text.end()};
    if (text.empty()) return;
    const auto stray = std::find_if(kStrays.begin(), kStrays.end(), [&](auto& s) { return text.starts_with(s.first); });
    if (text.front() == '\x1b') {
      text.remove_prefix(escape_length(text));
    } else if (stray != kStrays.end()) {
      out += stray->second;
      text.remove_prefix(stray->first.size());
    } else {
      out += text.front();
      text.remove_prefix(1);
    }
  }
}

}  // namespace hotscope::formats
