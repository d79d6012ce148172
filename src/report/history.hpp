// The report of `diagnose DIR` as text.
#pragma once

#include "model/history.hpp"
#include "report/diagnosis.hpp"

namespace hotscope::report {

void write(Page& page, const HistoryReport& report, Length length = Length::kShort);

/// "3 times from 2026-03-14T09:26:53Z for 2 h, until it cleared"
std::string when(const PastFinding& past);

}  // namespace hotscope::report
