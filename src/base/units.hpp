// Numbers with a unit. They print for people ("41 s", "1.2 GB"), and in JSON their key ends in the unit.
#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/result.hpp"

namespace hotscope {

template <class Unit>
struct Quantity {
  using Number = typename Unit::Number;
  static constexpr std::string_view kKeySuffix = Unit::kKeySuffix;

  Number value{};

  constexpr auto operator<=>(const Quantity&) const = default;
  constexpr Quantity operator+(Quantity other) const { return {value + other.value}; }
  constexpr Quantity operator-(Quantity other) const { return {value - other.value}; }
  constexpr Quantity& operator+=(Quantity other) { return *this = *this + other; }
  constexpr Quantity& operator-=(Quantity other) { return *this = *this - other; }
  constexpr Quantity operator*(double by) const { return {static_cast<Number>(static_cast<double>(value) * by)}; }
  constexpr Quantity operator/(double by) const { return {static_cast<Number>(static_cast<double>(value) / by)}; }
  constexpr double operator/(Quantity other) const {
    return static_cast<double>(value) / static_cast<double>(other.value);
  }
};

namespace unit {
struct Millisecond {
  using Number = double;
  static constexpr std::string_view kKeySuffix = "_ms";
};
struct Byte {
  using Number = std::int64_t;
  static constexpr std::string_view kKeySuffix = "_bytes";
};
struct Hertz {
  using Number = double;
  static constexpr std::string_view kKeySuffix = "_per_s";
};
struct Fraction {
  using Number = double;
  static constexpr std::string_view kKeySuffix = "_share";
};
struct One {
  using Number = std::int64_t;
  static constexpr std::string_view kKeySuffix{};
};
}  // namespace unit

using Millis = Quantity<unit::Millisecond>;
using ByteCount = Quantity<unit::Byte>;
using PerSecond = Quantity<unit::Hertz>;
using Share = Quantity<unit::Fraction>;  // 1 is the whole, or one core.
using Count = Quantity<unit::One>;       // Prints with thousands separators.

// NOLINTBEGIN(google-runtime-int): literal operators must take this type.
constexpr Millis operator""_ms(unsigned long long count) { return {static_cast<double>(count)}; }
constexpr Millis operator""_s(unsigned long long count) { return {static_cast<double>(count) * 1e3}; }
constexpr ByteCount operator""_KB(unsigned long long count) { return {static_cast<std::int64_t>(count << 10U)}; }
constexpr ByteCount operator""_MB(unsigned long long count) { return {static_cast<std::int64_t>(count << 20U)}; }
// NOLINTEND(google-runtime-int)

constexpr Millis from_nanos(std::int64_t nanos) { return {static_cast<double>(nanos) / 1e6}; }
constexpr Millis from_seconds(double seconds) { return {seconds * 1e3}; }
constexpr double seconds(Millis time) { return time.value / 1e3; }
constexpr PerSecond rate(std::int64_t events, Millis time) { return {static_cast<double>(events) / seconds(time)}; }

std::string to_text(Millis time);
std::string to_text(ByteCount bytes);
std::string to_text(PerSecond rate);
std::string to_text(Share share);
std::string to_text(Count count);

/// "250ms", "2s", "1.5m", "3h" or "7d". A bare number is seconds.
Result<Millis> parse_duration(std::string_view text);

}  // namespace hotscope

template <class Unit>
struct fmt::formatter<hotscope::Quantity<Unit>> : fmt::formatter<fmt::string_view> {
  auto format(hotscope::Quantity<Unit> quantity, fmt::format_context& context) const {
    return fmt::formatter<fmt::string_view>::format(to_text(quantity), context);
  }
};
