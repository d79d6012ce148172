// The clocks of the machine that hotscope runs on.
#pragma once

#include "base/units.hpp"

namespace hotscope {

Millis monotonic_now();

/// Since 1970.
Millis wall_clock_now();

/// Since boot, the clock by which the kernel dates a process.
Millis boot_clock_now();

/// Returns early when a signal is handled.
void sleep_for(Millis time);

}  // namespace hotscope
