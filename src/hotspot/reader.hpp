// Each file in readers/ defines one Reader, which fills one part of an observation.
#pragma once

#include <span>

#include "hotspot/vm.hpp"
#include "model/observation.hpp"
#include "model/request.hpp"

namespace hotscope::hotspot {

struct Reading {
  Vm& vm;
  const Request& request;
  /// The last observation at a depth beyond kCounters; null at first. A reader's part may be missing in it.
  const Observation* previous;
  /// Whether this is the last look. The first of a window is only a baseline, and needs no stacks.
  bool is_last;
  /// Holds the parts of the subjects before this reader's, if they were asked for.
  Observation& observation;
};

struct Reader {
  Subject subject;
  void (*read)(const Reading& reading);
};

std::span<const Reader* const> all_readers();

}  // namespace hotscope::hotspot
