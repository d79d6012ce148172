// Places in the target. They are numbers here, and cannot be dereferenced by mistake.
#pragma once

#include <compare>
#include <concepts>
#include <cstdint>
#include <functional>

#include <fmt/format.h>

namespace hotscope {

struct Address {
  std::uint64_t value = 0;

  explicit constexpr operator bool() const { return value != 0; }
  constexpr auto operator<=>(const Address&) const = default;
  constexpr Address operator+(std::integral auto bytes) const { return {value + static_cast<std::uint64_t>(bytes)}; }
  constexpr Address operator-(std::integral auto bytes) const { return {value - static_cast<std::uint64_t>(bytes)}; }
  constexpr std::uint64_t operator-(Address other) const { return value - other.value; }
  constexpr Address& operator+=(std::integral auto bytes) { return *this = *this + bytes; }
  [[nodiscard]] constexpr bool aligned(std::uint64_t to) const { return value % to == 0; }
  [[nodiscard]] constexpr Address align_down(std::uint64_t to) const { return {value - value % to}; }
  [[nodiscard]] constexpr Address align_up(std::uint64_t to) const { return (*this + (to - 1)).align_down(to); }
};

/// From `begin` up to, but without, `end`.
struct AddressRange {
  Address begin;
  Address end;

  [[nodiscard]] constexpr bool contains(Address address) const { return begin <= address && address < end; }
  [[nodiscard]] constexpr std::uint64_t size() const { return begin < end ? end - begin : 0; }
};

/// The kernel's id of a process or a thread.
enum class Pid : std::int32_t {};
using Tid = Pid;

constexpr std::int32_t raw(Pid pid) { return static_cast<std::int32_t>(pid); }

}  // namespace hotscope

template <>
struct std::hash<hotscope::Address> {
  std::size_t operator()(hotscope::Address address) const noexcept { return address.value; }
};

template <>
struct fmt::formatter<hotscope::Address> : fmt::formatter<fmt::string_view> {
  auto format(hotscope::Address address, fmt::format_context& context) const {
    return fmt::formatter<fmt::string_view>::format(fmt::format("{:#x}", address.value), context);
  }
};

template <>
struct fmt::formatter<hotscope::Pid> : fmt::formatter<std::int32_t> {
  auto format(hotscope::Pid pid, fmt::format_context& context) const {
    return fmt::formatter<std::int32_t>::format(raw(pid), context);
  }
};
