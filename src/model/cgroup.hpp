#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/units.hpp"
#include "model/part.hpp"

namespace hotscope {

struct Cgroup {
  std::optional<ByteCount> memory_limit;
  std::optional<ByteCount> memory_used;  // Without the page cache that the kernel can drop.
  HOTSCOPE_FIELDS(memory_limit, memory_used)
};

}  // namespace hotscope
