#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/units.hpp"
#include "model/reflect.hpp"

namespace hotscope {

struct RecordedEvent {
  std::string name;  // "jdk.ClassLoaderStatistics"
  std::optional<Millis> period;
  HOTSCOPE_FIELDS(name, period)
};

/// What Flight Recorder has been told to do.
struct Recording {
  bool running = false;
  std::vector<RecordedEvent> periodic_events;  // The enabled ones.
  std::vector<std::int64_t> ids;               // Of the running recordings, in a JVM.
  HOTSCOPE_FIELDS(running, periodic_events, ids)
};

}  // namespace hotscope
