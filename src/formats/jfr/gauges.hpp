// The periodic events that say how large something is.
#pragma once

#include <string_view>

#include "formats/jfr/record.hpp"
#include "model/observation.hpp"

namespace hotscope::formats::jfr {

/// Puts what an event says into an observation, in place of what an event of the same kind said.
using Gauge = void (*)(const Record& event, Observation& seen);

/// Null for any other event.
Gauge gauge_for(std::string_view event);

}  // namespace hotscope::formats::jfr
