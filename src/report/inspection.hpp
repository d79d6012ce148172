// The output of `inspect`.
#pragma once

#include "model/inspection.hpp"
#include "report/page.hpp"

namespace hotscope::report {

struct InspectionsView {
  std::vector<Inspection> results;
  HOTSCOPE_FIELDS(results)
};

/// Errors are left to standard error.
void write(Page& page, const InspectionsView& view);

}  // namespace hotscope::report
