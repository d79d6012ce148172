// ZGC's coloured references. One stays out of date until the application loads it, so a reader must do as the load
// barrier does: look the object up in the forwarding table of the page that it was moved from.
#pragma once

#include "hotspot/vm.hpp"

namespace hotscope::hotspot {

/// Where the object is now that a reference in the heap or in a handle names.
Result<Address> resolve_z_reference(Vm& vm, std::uint64_t reference);

/// The same for a reference in the stack of a JavaThread.
Result<Address> resolve_z_stack_reference(Vm& vm, Address thread, std::uint64_t reference);

}  // namespace hotscope::hotspot
