#pragma once

#include <span>
#include <vector>

#include "model/history.hpp"

namespace hotscope::rules {

/// The measures that have grown steadily up to the last of one JVM's samples, each with a forecast.
std::vector<Trend> trends(const Jvm& jvm, std::span<const Sample> samples);

}  // namespace hotscope::rules
