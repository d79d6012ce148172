#include "target/target.hpp"

#include <algorithm>

namespace hotscope::target {

const Mapping* mapping_at(std::span<const Mapping> mappings, Address address) {
  const auto next = std::partition_point(mappings.begin(), mappings.end(),
                                         [&](const Mapping& mapping) { return mapping.range.end <= address; });
  return next != mappings.end() && next->range.contains(address) ? &*next : nullptr;
}

}  // namespace hotscope::target
