#pragma once

#include <optional>
#include <vector>

#include "model/events.hpp"
#include "model/observation.hpp"
#include "report/page.hpp"

namespace hotscope::report {

struct EventsView {
  Jvm jvm;
  std::optional<Millis> uptime;
  std::vector<Event> events;  // Oldest first.
  HOTSCOPE_FIELDS(jvm, uptime, events)
};

/// The events of every observation, each once.
Result<EventsView> events_view(const Series& run);
void write(Page& page, const EventsView& view);

}  // namespace hotscope::report
