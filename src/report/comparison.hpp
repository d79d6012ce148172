#pragma once

#include "model/comparison.hpp"
#include "report/page.hpp"

namespace hotscope::report {

void write(Page& page, const Comparison& comparison);

}  // namespace hotscope::report
