#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/units.hpp"
#include "model/part.hpp"

namespace hotscope {

/// A line of native memory tracking.
struct TrackedCategory {
  std::string name;  // "Compiler", "Arena Chunk"
  ByteCount reserved;
  ByteCount committed;
  std::optional<ByteCount> arena;
  HOTSCOPE_FIELDS(name, reserved, committed, arena)
};

struct TrackedMemory {
  ByteCount reserved;
  ByteCount committed;
  std::vector<TrackedCategory> categories;
  HOTSCOPE_FIELDS(reserved, committed, categories)
};

struct MemoryUse {
  Part<ByteCount> resident;
  Part<TrackedMemory> tracked;
  HOTSCOPE_FIELDS(resident, tracked)
};

}  // namespace hotscope
