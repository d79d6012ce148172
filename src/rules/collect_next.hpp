#pragma once

#include <vector>

#include "model/finding.hpp"

namespace hotscope::rules {

/// What would settle the questions that a case's files leave open, most useful first. Nothing for a case that was
/// not read from files, or whose findings are all that there is to say.
std::vector<Remedy> collect_next(const Case& seen, const Report& report);

}  // namespace hotscope::rules
