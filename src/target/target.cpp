#include "target/target.hpp"

#include <algorithm>

namespace hotscope::target {

void Mapping::name(std::string_view shown) {
  constexpr std::string_view kDeleted = " (deleted)";
  deleted = shown.ends_with(kDeleted);
  path = shown.substr(0, shown.size() - (deleted ? kDeleted.size() : 0));
}

const Mapping* mapping_at(std::span<const Mapping> mappings, Address address) {
  const auto next = std::partition_point(mappings.begin(), mappings.end(),
                                         [&](const Mapping& mapping) { return mapping.range.end <= address; });
  return next != mappings.end() && next->range.contains(address) ? &*next : nullptr;
}

AddressRange stack_to_copy(const Target& target, Address sp, Address stack_base) {
  // Mappings merge, so the end of a stack's may lie far past the stack. Native threads' frames fit in this.
  constexpr std::uint64_t kLargestBlindCopy = 128 << 10;
  const auto begin = sp - Target::kRedZone;
  if (!stack_base) {
    const Mapping* mapping = mapping_at(target.mappings(), sp);
    stack_base = mapping == nullptr ? sp : std::min(mapping->range.end, sp + kLargestBlindCopy);
  }
  return {begin, begin + std::min(AddressRange{begin, stack_base}.size(), Target::kLargestStackCopy)};
}

}  // namespace hotscope::target
