// What a CodeHeap counts, which VMStructs leaves out.
#pragma once

#include <optional>

#include "hotspot/vm.hpp"

namespace hotscope::hotspot {

struct CodeCacheLayout {
  IntegerField next_segment;  // Segments from here on have never been handed out.
  IntegerField free_segments;
  std::optional<PointerField> name;        // JDK 8 has one heap, without a name,
  std::optional<IntegerField> times_full;  // and counts in a static.

  static Result<CodeCacheLayout> resolve(Vm& vm);
};

}  // namespace hotscope::hotspot
