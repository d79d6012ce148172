// The totals behind the GarbageCollectorMXBeans. Every collector keeps them, and VMStructs lists none of it.
#pragma once

#include <string>
#include <vector>

#include "hotspot/vm.hpp"

namespace hotscope::hotspot {

struct GcLayout {
  /// A GCMemoryManager. The fields hold their addresses.
  struct Manager {
    std::string name;
    IntegerField count;
    IntegerField total_nanos;  // Of the collections that have ended.
    IntegerField started_nanos;
    IntegerField is_running;
    PointerField last;  // A GCStatInfo.
  };

  /// A GCStatInfo.
  struct Record {
    IntegerField index;
    IntegerField start_ms;
    IntegerField end_ms;
    PointerField before;  // Arrays of MemoryUsage, one for each pool.
    PointerField after;
    IntegerField array_size;
  };

  std::vector<Manager> managers;
  Record record;
  std::vector<IntegerField> heap_used;  // Within such an array, for each pool of the heap.
  std::vector<IntegerField> heap_committed;

  static Result<GcLayout> resolve(Vm& vm);
};

}  // namespace hotscope::hotspot
