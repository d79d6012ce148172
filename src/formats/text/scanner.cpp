#include "formats/text/scanner.hpp"

#include <chrono>

namespace hotscope::formats {
namespace {

constexpr std::string_view kTimeShape = "9999-99-99?99:99:99";

/// Whether `text` starts with `shape`, in which 9 stands for any digit and ? for any character.
bool has_shape(std::string_view text, std::string_view shape) {
  return text.size() >= shape.size() && std::equal(shape.begin(), shape.end(), text.begin(), [](char want, char c) {
           return want == '9' ? is_digit(c) : want == '?' || want == c;
         });
}

int two_digits(std::string_view text, std::size_t at) { return (text[at] - '0') * 10 + (text[at + 1] - '0'); }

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

std::size_t Scanner::time_length(std::string_view text) {
  if (text.size() < kTimeShape.size() || text[4] != '-' || !has_shape(text, kTimeShape)) return 0;
  Scanner in(text.substr(kTimeShape.size()));
  in.fraction();
  take_zone(in.rest_);
  return text.size() - in.rest_.size();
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
  const double part = fraction();
  return from_seconds(days * 86'400 + clock + part - take_zone(rest_));
}

}  // namespace hotscope::formats
