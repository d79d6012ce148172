#pragma once

#include "model/finding.hpp"

namespace hotscope::rules {

/// Runs every rule.
Report diagnose(const Case& seen);

}  // namespace hotscope::rules
