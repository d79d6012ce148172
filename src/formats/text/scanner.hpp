#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

#include "base/units.hpp"

namespace hotscope::formats {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_blank(char c) { return c == ' ' || c == '\t'; }
constexpr bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

/// Reads a line from left to right. Each step first passes over blanks, and consumes nothing else if it fails.
class Scanner {
 public:
  explicit constexpr Scanner(std::string_view text) : rest_(text) {}

  constexpr std::string_view rest() {
    while (!rest_.empty() && is_blank(rest_.front())) rest_.remove_prefix(1);
    return rest_;
  }
  constexpr bool done() { return rest().empty(); }

  /// Consumes `literal` if it comes next.
  [[gnu::always_inline]] constexpr bool accept(std::string_view literal) {
    const auto text = rest();
    if (text.size() < literal.size() || !std::equal(literal.begin(), literal.end(), text.begin(), std::equal_to()))
      return false;
    rest_.remove_prefix(literal.size());
    return true;
  }

  /// Consumes everything up to and with the next `literal`, if there is one.
  constexpr bool skip_past(std::string_view literal) {
    const auto at = rest_.find(literal);
    if (at == std::string_view::npos) return false;
    rest_.remove_prefix(at + literal.size());
    return true;
  }

  /// The text up to the next blank.
  constexpr std::string_view word() {
    const auto text = rest();
    std::size_t size = 0;
    while (size < text.size() && !is_blank(text[size])) ++size;
    rest_.remove_prefix(size);
    return text.substr(0, size);
  }

  /// Digits without a sign; at most 15, so that sums and changes of unit stay far from overflow.
  std::optional<std::int64_t> integer();
  /// The same, if it fits.
  std::optional<std::int32_t> small_integer();
  /// "12", "12.5" or "12,5": HotSpot prints numbers in its process's locale.
  std::optional<double> decimal();
  /// With or without "0x".
  std::optional<std::uint64_t> hex();
  /// A date and time, as time since 1970: "2024-03-01 10:15:00" or "2024-03-01T10:15:00.123+0100".
  /// One without a zone is taken as UTC.
  std::optional<Millis> time();
  /// The length of the date and time that `text` starts with; 0 if there is none.
  static std::size_t time_length(std::string_view text);

 private:
  std::string_view rest_;
};

inline std::optional<Millis> parse_time(std::string_view text) { return Scanner(text).time(); }

}  // namespace hotscope::formats
