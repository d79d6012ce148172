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
  std::string stack_ends;  // Why the frames stop short of the thread's root.
  HOTSCOPE_FIELDS(thread, frames, samples, stack_ends)
};

struct Profile {
  std::vector<SampledStack> stacks;
  std::optional<Millis> span;
  std::optional<Millis> interval;  // The CPU time that one sample stands for.
  HOTSCOPE_FIELDS(stacks, span, interval)
};

}  // namespace hotscope
