#include "formats/text/strays.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <utility>

#include "base/text.hpp"

namespace hotscope::formats {
namespace {

using namespace std::string_view_literals;

using Stray = std::pair<std::string_view, std::string_view>;

// Without &apos;, which a compilation log has within its quoted values.
constexpr std::array<Stray, 9> kStrays{{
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

// Editors curl quotes. Slack and Jira take the marks around a block of code on its first and last lines.
constexpr std::array<Stray, 5> kTypesetting{{
    {"“", "\""},
    {"”", "\""},
    {"```", "\r"},
    {"{code}", "\r"},
    {"{noformat}", "\r"},
}};

const Stray* stray_at(std::string_view text, std::span<const Stray> strays) {
  const auto found = std::find_if(strays.begin(), strays.end(), [&](auto& s) { return text.starts_with(s.first); });
  return found == strays.end() ? nullptr : &*found;
}

/// Printable ASCII and tabs, without a character that a stray begins with. On one line, this is quicker than memchr.
bool is_plain(std::string_view text) {
  using Bytes [[gnu::vector_size(16)]] = signed char;
  Bytes others{};
  for (std::size_t at = 0; at < text.size(); at += sizeof(Bytes)) {
    Bytes bytes = Bytes{} + ' ';
    if (text.size() < sizeof bytes) {
      std::memcpy(&bytes, text.data(), text.size());
    } else {
      std::memcpy(&bytes, text.data() + std::min(at, text.size() - sizeof bytes), sizeof bytes);
    }
    others |= ((bytes < ' ') & (bytes != '\t')) | (bytes == '`') | (bytes == '&') | (bytes == '{');
  }
  const auto halves = std::bit_cast<std::array<std::uint64_t, 2>>(others);
  return (halves[0] | halves[1]) == 0;
}

/// The length of the terminal's escape sequence at the start of `text`.
std::size_t escape_length(std::string_view text) {
  if (!text.starts_with("\x1b[")) return text.starts_with("\x1b(B") ? 3 : 1;
  return std::min(text.find_first_not_of("0123456789;?", 2), text.size() - 1) + 1;
}

}  // namespace

bool may_hold_strays(std::string_view text) {
  constexpr std::size_t kLongestLooked = 256;
  if (text.size() < kLongestLooked && is_plain(text)) return false;
  const auto holds = [&](char c) { return text.find(c) != std::string_view::npos; };
  return std::ranges::any_of("\x1b\xa0\xe2\xef`\0"sv, holds) ||
         (holds('{') && (contains(text, "{code") || contains(text, "{noformat}"))) ||
         (holds('&') && (contains(text, "&gt;") || contains(text, "&lt;") || contains(text, "&quot;")));
}

void copy_without_strays(std::string_view text, std::string& out) {
  // In a JSON record and in a thread's name, these are the program's own characters.
  const bool is_typeset = !trim(text).starts_with('"') && !contains(text, "{\"") && !contains(text, "{ \"");
  out.clear();
  while (!text.empty()) {
    const auto plain = std::find_if(text.begin(), text.end(), [](char c) {
      return static_cast<unsigned char>(c) >= 0xa0 || c == '\x1b' || c == '\0' || c == '&' || c == '`' || c == '{';
    });
    out.append(text.begin(), plain);
    text = {plain, text.end()};
    if (text.empty()) return;
    const Stray* stray = stray_at(text, kStrays);
    if (stray == nullptr && is_typeset) stray = stray_at(text, kTypesetting);
    if (text.front() == '\x1b') {
      text.remove_prefix(escape_length(text));
    } else if (stray != nullptr) {
      out += stray->second;
      text.remove_prefix(stray->first.size());
    } else if (is_typeset && text.starts_with("{code:")) {
      out += '\r';
      take_until(text, '}');
    } else {
      // Outside a character of UTF-8, it is Windows' no-break space.
      const bool is_space = text.front() == '\xa0' && (out.empty() || static_cast<unsigned char>(out.back()) < 0x80);
      out += is_space ? ' ' : text.front();
      text.remove_prefix(1);
    }
  }
}

}  // namespace hotscope::formats
