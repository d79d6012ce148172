#pragma once

#include "hotspot/vm.hpp"

namespace hotscope::hotspot {

/// Prepares to read again what may have moved. While a collector has the world stopped, references and objects do not
/// match, so this waits for the pause to end. It returns false for a core, and once an observation has tried enough.
bool prepare_second_look(Vm& vm);

}  // namespace hotscope::hotspot
