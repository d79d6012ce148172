// What, in the cheap counters, is worth a deep look.
#pragma once

#include "model/measures.hpp"

namespace hotscope::watch {

/// Whether a level or a rate is notably other than at the last look. A fall counts: a JVM that hangs goes quiet.
bool has_moved(const Summary& at_last_look, const Summary& now);

/// Whether something is under way that may be over before the next look: a long compile, or a long pause.
bool is_under_way(const Observation& earlier, const Observation& now);

}  // namespace hotscope::watch
