// Metaspace. VMStructs lists none of it, and JDK 16 rewrote it.
#pragma once

#include <vector>

#include "hotspot/vm.hpp"

namespace hotscope::hotspot {

struct MetaspaceRegionsLayout {
  /// The space for Klass objects, if class pointers are compressed, or that for everything else.
  struct Space {
    bool is_for_classes = false;
    Address first_node;  // Where the pointer to it is. Each node begins with a pointer to the next.
    Address used_words;
    Address committed_words;
  };
  std::vector<Space> spaces;
  std::uint64_t node_range = 0;  // Where a node has its start, and then its size.
  std::uint64_t size_unit = 1;

  static Result<MetaspaceRegionsLayout> resolve(Vm& vm);
  /// The address space that a Space has reserved.
  Result<std::vector<AddressRange>> ranges(Vm& vm, Address first_node) const;
};

}  // namespace hotscope::hotspot
