#include "formats/text/scanner.hpp"

#include <charconv>
#include <chrono>
#include <limits>

namespace hotscope::formats {
namespace {

constexpr std::size_t kMostDigits = 15;
constexpr std::string_view kTimeShape = "9999-99-99?99:99:99";

/// Whether `text` starts with `shape`, in which 9 stands for any digit and ? for any character.
bool has_shape(std::string_view text, std::string_view shape) {
  return text.size() >= shape.size() && std::equal(shape.begin(), shape.end(), text.begin(), [](char want, char c) {
           return want == '9' ? is_digit(c) : want == '?' || want == c;
         });
}

int two_digits(std::string_view text, std::size_t at) { return (text[at] - '0') * 10 + (text[at + 1] - '0'); }

double take_fraction(std::string_view& text) {
  if (!has_shape(text, ".9") && !has_shape(text, ",9")) return 0;
  double digits = 0;
  double scale = 1;
  for (text.remove_prefix(1); !text.empty() && is_digit(text.front()); text.remove_prefix(1)) {
    if (scale > 1e15) continue;
    digits = digits * 10 + (text.front() - '0');
    scale *= 10;
  }
  return digits / scale;
}

/// Seconds east of UTC.
int take_zone(std::string_view& text) {
  if (text.starts_with('Z')) {
    text.remove_prefix(1);
    return 0;
  }
  const std::size_t size = has_shape(text, "?99:99") ? 6 : 5;
  if ((size == 5 && !has_shape(text, "?9999")) || (text.front() != '+' && text.front() != '-')) return 0;
  const int east = (text.front() == '-' ? -60 : 60) * (two_digits(text, 1) * 60 + two_digits(text, size - 2));
  text.remove_prefix(size);
  return east;
}

}  // namespace

std::optional<std::int64_t> Scanner::integer() {
  std::int64_t value = 0;
  std::size_t size = 0;
  for (const char c : rest()) {
    if (!is_digit(c)) break;
    if (++size > kMostDigits) return std::nullopt;
    value = value * 10 + (c - '0');
  }
  if (size == 0) return std::nullopt;
  rest_.remove_prefix(size);
  return value;
}

std::optional<std::int32_t> Scanner::small_integer() {
  auto ahead = *this;
  const auto value = ahead.integer();
  if (!value || *value > std::numeric_limits<std::int32_t>::max()) return std::nullopt;
  *this = ahead;
  return static_cast<std::int32_t>(*value);
}

std::optional<double> Scanner::decimal() {
  const auto whole = integer();
  if (!whole) return std::nullopt;
  return static_cast<double>(*whole) + take_fraction(rest_);
}

std::optional<std::uint64_t> Scanner::hex() {
  const auto digits = rest().substr(rest_.starts_with("0x") ? 2 : 0);
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value, 16);
  if (error != std::errc{}) return std::nullopt;
  rest_ = digits.substr(static_cast<std::size_t>(end - digits.data()));
  return value;
}

std::size_t Scanner::time_length(std::string_view text) {
  if (!has_shape(text, kTimeShape)) return 0;
  auto rest = text.substr(kTimeShape.size());
  take_fraction(rest);
  take_zone(rest);
  return text.size() - rest.size();
}

std::optional<Millis> Scanner::time() {
  const auto text = rest();
  if (!has_shape(text, kTimeShape)) return std::nullopt;
  const auto date =
      std::chrono::year(two_digits(text, 0) * 100 + two_digits(text, 2)) / two_digits(text, 5) / two_digits(text, 8);
  if (!date.ok()) return std::nullopt;
  const auto days = static_cast<double>(std::chrono::sys_days(date).time_since_epoch().count());
  const int clock = two_digits(text, 11) * 3600 + two_digits(text, 14) * 60 + two_digits(text, 17);
  rest_.remove_prefix(kTimeShape.size());
  const double fraction = take_fraction(rest_);
  return from_seconds(days * 86'400 + clock + fraction - take_zone(rest_));
}

}  // namespace hotscope::formats
