#pragma once

#include <cstring>
#include <span>
#include <vector>

#include "hotspot/structs.hpp"

namespace hotscope::hotspot {

/// The same few bytes of each of many objects. For objects that lie apart, that copies far less than the cache would.
class Records {
 public:
  explicit Records(target::Target& target) : target_(target), memory_(target) {}

  /// Reads the bytes from offset `from` up to `to` of each.
  void read(std::span<const Address> objects, std::uint64_t from, std::uint64_t to);

  [[nodiscard]] bool was_read(std::size_t index) const { return read_[index]; }
  [[nodiscard]] std::uint64_t number(std::size_t index, std::uint64_t offset, std::size_t width) const {
    std::uint64_t value = 0;
    std::memcpy(&value, &bytes_[places_[index] + offset - from_], width);
    return value;
  }
  [[nodiscard]] Address pointer(std::size_t index, PointerField field) const {
    return {number(index, field.offset, memory_.word())};
  }

 private:
  target::Target& target_;
  target::Memory memory_;  // Its own, so that it can be used beside the thread that has the Vm.
  std::uint64_t from_ = 0;
  std::vector<std::byte> bytes_;
  std::vector<std::size_t> places_;
  std::vector<bool> read_;
};

}  // namespace hotscope::hotspot
