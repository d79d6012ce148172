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
  std::vector<std::int64_t> recordings;  // The ids of those that enable it, in a running JVM.
  HOTSCOPE_FIELDS(name, period, recordings)
};

/// "20 ms" or "5000000000 ns". There is none for "everyChunk".
std::optional<Millis> parse_event_period(std::string_view setting);

/// What Flight Recorder has been told to do.
struct Recording {
  bool running = false;
  std::vector<RecordedEvent> periodic_events;  // The enabled ones.
  HOTSCOPE_FIELDS(running, periodic_events)
};

}  // namespace hotscope
