#pragma once

#include <bit>
#include <cstdint>
#include <utility>
#include <variant>
#include <vector>

#include "base/clock.hpp"

namespace hotscope::formats {

/// Differs from run to run, so that no file can choose keys that collide.
inline std::uint64_t hash_salt() {
  static const auto salt = std::bit_cast<std::uint64_t>(monotonic_now().value);
  return salt;
}

/// A map from numbers, for the loops in which std::unordered_map would spend its time allocating. It is walked in the
/// order of insertion. A pointer to a value lasts until the next insertion.
template <class T>
class KeyMap {
 public:
  struct Entry {
    std::uint64_t key;
    T value;
  };

  [[nodiscard]] const T* find(std::uint64_t key) const {
    const auto number = slots_.empty() ? 0 : slots_[slot_of(key)];
    return number == 0 ? nullptr : &entries_[number - 1].value;
  }
  [[nodiscard]] bool contains(std::uint64_t key) const { return find(key) != nullptr; }

  /// The key's value, and whether it is new.
  std::pair<T*, bool> emplace(std::uint64_t key) {
    if (2 * entries_.size() >= slots_.size()) grow();
    auto& number = slots_[slot_of(key)];
    if (number != 0) return {&entries_[number - 1].value, false};
    number = static_cast<std::uint32_t>(entries_.size() + 1);
    entries_.push_back({.key = key});
    return {&entries_.back().value, true};
  }
  T& operator[](std::uint64_t key) { return *emplace(key).first; }

  void clear() {
    entries_.clear();
    slots_.clear();
  }

  [[nodiscard]] std::size_t size() const { return entries_.size(); }
  auto begin() { return entries_.begin(); }
  auto end() { return entries_.end(); }

 private:
  /// Where the key is, or would be.
  [[nodiscard]] std::size_t slot_of(std::uint64_t key) const {
    constexpr std::uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
    const auto mixed = (key ^ salt_) * kGoldenRatio;
    const auto mask = slots_.size() - 1;
    auto slot = ((mixed ^ (mixed >> 32U)) * kGoldenRatio >> 32U) & mask;
    while (slots_[slot] != 0 && entries_[slots_[slot] - 1].key != key) slot = (slot + 1) & mask;
    return slot;
  }

  void grow() {
    constexpr std::size_t kFewestSlots = 64;
    slots_.assign(slots_.empty() ? kFewestSlots : 4 * slots_.size(), 0);
    entries_.reserve(slots_.size() / 2);
    for (std::uint32_t number = 0; const auto& entry : entries_) slots_[slot_of(entry.key)] = ++number;
  }

  std::vector<Entry> entries_;
  std::vector<std::uint32_t> slots_;  // Each counts entries from 1, or is 0.
  std::uint64_t salt_ = hash_salt();
};

using KeySet = KeyMap<std::monostate>;

}  // namespace hotscope::formats
