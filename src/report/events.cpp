#include "report/events.hpp"

#include <algorithm>
#include <set>
#include <tuple>

namespace hotscope::report {

Result<EventsView> events_view(const Series& run) {
  const auto seen = TRY(run.all(&Observation::events));
  EventsView view{.jvm = run.jvm, .uptime = seen.back().at->uptime};
  std::set<std::tuple<Millis, std::string_view, std::string_view>> earlier;
  for (const auto& look : seen) {
    for (const auto& event : look->events) {
      if (!earlier.contains({event.time, event.ring, event.text})) view.events.push_back(event);
    }
    for (const auto& event : look->events) earlier.emplace(event.time, event.ring, event.text);
  }
  std::stable_sort(view.events.begin(), view.events.end(),
                   [](const Event& a, const Event& b) { return a.time < b.time; });
  return view;
}

void write(Page& page, const EventsView& view) {
  std::vector<Row> rows;
  for (const auto& event : view.events) {
    rows.push_back({fmt::format("{:.3f}", seconds(event.time)), event.ring, event.thread, event.text});
  }
  page.table({{"UPTIME", true}, {"RING"}, {"THREAD"}, {"EVENT"}}, rows);
  if (view.uptime)
    page.add(fmt::format("{:.3f} s is the time of this look.", seconds(*view.uptime)), Style::kDim).end_line();
}

}  // namespace hotscope::report
