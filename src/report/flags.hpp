// The output of `flags`.
#pragma once

#include "model/flags.hpp"
#include "model/observation.hpp"
#include "report/page.hpp"

namespace hotscope::report {

struct FlagsView {
  Jvm jvm;
  std::vector<Flag> flags;  // Those that someone set, then those that the VM chose, then the defaults.
  bool complete = false;
  HOTSCOPE_FIELDS(jvm, flags, complete)
};

Result<FlagsView> flags_view(const Series& run);

void write(Page& page, const FlagsView& view);

}  // namespace hotscope::report
