#include "hotspot/layout/packed_numbers.hpp"

#include "hotspot/layout/variables.hpp"

namespace hotscope::hotspot {

Result<PackedNumberLayout> PackedNumberLayout::resolve(Vm& vm) {
  return PackedNumberLayout{.lowest_byte = TRY(feature_release(vm)) >= 20 ? 1U : 0U};
}

Result<PackedNumbers> PackedNumbers::at(Vm& vm, Address start) {
  return PackedNumbers(vm.memory(), start, TRY(vm.layout<PackedNumberLayout>())->lowest_byte);
}

Result<std::uint32_t> PackedNumbers::number() {
  constexpr std::uint32_t kFirstThatContinues = 192;
  constexpr std::uint32_t kMostBytes = 5;
  std::uint32_t sum = 0;
  for (std::uint32_t i = 0; i < kMostBytes; ++i) {
    const std::uint32_t digit = TRY(byte());
    sum += (digit - lowest_byte_) << (6 * i);
    if (digit < kFirstThatContinues) break;
  }
  return sum;
}

Result<std::int32_t> PackedNumbers::signed_number() {
  const auto folded = TRY(number());
  return static_cast<std::int32_t>((folded >> 1U) ^ (0U - (folded & 1U)));
}

Status PackedNumbers::skip(std::uint32_t numbers) {
  for (std::uint32_t i = 0; i < numbers; ++i) TRY(number());
  return {};
}

}  // namespace hotscope::hotspot
