#pragma once

#include <optional>
#include <vector>

#include "model/observation.hpp"
#include "model/safepoints.hpp"
#include "report/page.hpp"

namespace hotscope::report {

/// The safepoints of a stretch of time.
struct StoppedTime {
  std::optional<Millis> span;
  Count count;
  Millis total;
  std::optional<Millis> sync;
  std::optional<Share> stopped;
  HOTSCOPE_FIELDS(span, count, total, sync, stopped)
};

struct SafepointsView {
  Jvm jvm;
  std::optional<Millis> uptime;
  Part<StoppedTime> totals;  // Since the JVM started, or in all of a log.
  std::optional<StoppedTime> window;
  std::optional<Millis> longest_operation;
  std::optional<Millis> longest_sync;
  std::optional<Pause> in_progress;
  std::optional<bool> synchronizing;
  std::vector<OperationPauses> operations;
  std::vector<OperationCount> counts;
  std::vector<Pause> recent;
  std::string unread;  // Why there are no recent pauses.
  HOTSCOPE_FIELDS(jvm, uptime, totals, window, longest_operation, longest_sync, in_progress, synchronizing, operations,
                  counts, recent, unread)
};

Result<SafepointsView> safepoints_view(const Series& run);
void write(Page& page, const SafepointsView& view);

}  // namespace hotscope::report
