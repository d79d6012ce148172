// The variable-length numbers of HotSpot's debug information, line tables and field tables.
#pragma once

#include "hotspot/vm.hpp"

namespace hotscope::hotspot {

struct PackedNumberLayout {
  std::uint32_t lowest_byte = 0;  // From JDK 20 the encoding leaves the zero byte out.

  static Result<PackedNumberLayout> resolve(Vm& vm);
};

class PackedNumbers {
 public:
  static Result<PackedNumbers> at(Vm& vm, Address start);

  Result<std::uint8_t> byte() { return memory_->value<std::uint8_t>(std::exchange(next_, next_ + 1)); }
  Result<std::uint32_t> number();
  Result<std::int32_t> signed_number();
  Status skip(std::uint32_t numbers);

 private:
  PackedNumbers(target::Memory& memory, Address start, std::uint32_t lowest_byte)
      : memory_(&memory), next_(start), lowest_byte_(lowest_byte) {}

  target::Memory* memory_;
  Address next_;
  std::uint32_t lowest_byte_;
};

}  // namespace hotscope::hotspot
