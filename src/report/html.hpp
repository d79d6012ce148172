// The report of `diagnose` as one page that needs no network and runs no script.
#pragma once

#include <string>
#include <vector>

#include "model/history.hpp"
#include "report/timeline.hpp"

namespace hotscope::report {

struct JvmTimelines {
  Jvm jvm;
  std::vector<Timeline> timelines;
};

/// `seen` is what `report` was made from.
std::string to_html(const Report& report, const Case& seen);
std::string to_html(const HistoryReport& report, const std::vector<JvmTimelines>& charts);

}  // namespace hotscope::report
