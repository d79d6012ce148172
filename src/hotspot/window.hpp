#pragma once

#include <cstring>
#include <vector>

#include "hotspot/vm.hpp"

namespace hotscope::hotspot {

/// For a list that runs down through memory, as one does whose nodes were allocated in turn and put at its head. It is
/// read through one buffer, which stays in the processor's cache. A list that jumps about goes through Memory.
class Window {
 public:
  explicit Window(Vm& vm) : vm_(vm) {}

  /// Call it on arriving at a node, before any read there.
  void move_to(Address node);

  Result<std::uint64_t> number(Address address, std::size_t width) {
    if (address < held_.begin || address + sizeof(std::uint64_t) > held_.end)
      return vm_.memory().number(address, width);
    std::uint64_t value = 0;
    std::memcpy(&value, &buffer_[address - held_.begin], sizeof value);
    return width == sizeof value ? value : value & ((std::uint64_t{1} << (8 * width)) - 1);
  }
  Result<Address> get(Address object, PointerField field) {
    return Address{TRY(number(object + field.offset, vm_.word()))};
  }

 private:
  Vm& vm_;
  std::vector<std::byte> buffer_;
  AddressRange held_;
  Address last_;
  std::size_t steps_down_ = 0;
};

}  // namespace hotscope::hotspot
