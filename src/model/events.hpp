#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/units.hpp"
#include "model/reflect.hpp"

namespace hotscope {

struct Event {
  Millis time;       // In uptime.
  std::string ring;  // "Deoptimization events"
  std::string thread;
  std::string text;  // Never an exception's message.
  HOTSCOPE_FIELDS(time, ring, thread, text)
};

struct Events {
  std::vector<Event> events;  // Oldest first.
  HOTSCOPE_FIELDS(events)
};

}  // namespace hotscope
