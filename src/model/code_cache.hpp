#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/units.hpp"
#include "model/part.hpp"

namespace hotscope {

struct CodeSegment {
  std::string name;
  ByteCount size;
  ByteCount used;
  HOTSCOPE_FIELDS(name, size, used)
};

struct CodeCache {
  std::vector<CodeSegment> segments;
  std::optional<Count> times_full;
  std::optional<bool> compilers_off;
  HOTSCOPE_FIELDS(segments, times_full, compilers_off)
};

}  // namespace hotscope
