#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/units.hpp"
#include "model/frame.hpp"

namespace hotscope {

struct SampledStack {
  std::string thread;
  std::vector<Frame> frames;  // Innermost first.
  Count samples;
  HOTSCOPE_FIELDS(thread, frames, samples)
};

struct Profile {
  std::vector<SampledStack> stacks;
  std::optional<Millis> span;
  HOTSCOPE_FIELDS(stacks, span)
};

}  // namespace hotscope
