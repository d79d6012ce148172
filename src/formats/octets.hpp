// Eight bytes at a time, for the loops that most bytes of a file go through.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace hotscope::formats {

constexpr std::size_t kOctet = 8;
constexpr std::uint64_t kLowBits = 0x0101010101010101U;
constexpr std::uint64_t kHighBits = 0x8080808080808080U;

/// The first byte is the lowest.
inline std::uint64_t octet_at(const char* start) {
  static_assert(std::endian::native == std::endian::little);
  std::uint64_t octet = 0;
  std::memcpy(&octet, start, kOctet);
  return octet;
}

/// Before the first space or tab; all eight if there is none.
inline std::size_t bytes_before_blank(std::uint64_t octet) {
  const auto zeros = [](std::uint64_t bytes) { return (bytes - kLowBits) & ~bytes & kHighBits; };
  return static_cast<std::size_t>(std::countr_zero(zeros(octet ^ kLowBits * ' ') | zeros(octet ^ kLowBits * '\t'))) / 8;
}

/// For a search through a table of prefixes, none empty. Most differ in their first byte, which takes no call of
/// memcmp.
[[gnu::always_inline]] inline bool begins_with(std::string_view text, std::string_view prefix) {
  return text.size() >= prefix.size() && text[0] == prefix[0] &&
         std::memcmp(text.data(), prefix.data(), prefix.size()) == 0;
}

/// For a few dozen bytes, on which a call of memcmp would cost more than the comparison.
inline bool same_bytes(std::string_view a, std::string_view b) {
  if (a.size() != b.size() || a.size() < kOctet) return a == b;
  const auto last = a.size() - kOctet;
  auto differences = octet_at(a.data() + last) ^ octet_at(b.data() + last);
  for (std::size_t at = 0; at < last; at += kOctet) differences |= octet_at(a.data() + at) ^ octet_at(b.data() + at);
  return differences == 0;
}

}  // namespace hotscope::formats
