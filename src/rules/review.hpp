#pragma once

#include "model/history.hpp"

namespace hotscope::rules {

/// Adds one JVM's past findings and trends to the report of a history.
void review(const JvmHistory& history, HistoryReport& report);

}  // namespace hotscope::rules
