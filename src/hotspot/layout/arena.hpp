// Arenas, found by their shape: no JDK after 8 describes them, and they have no vtable.
#pragma once

#include <span>

#include "hotspot/vm.hpp"

namespace hotscope::hotspot {

/// The bytes held by all arenas that lie within `places`, as native memory tracking counts them.
Result<ByteCount> arena_bytes_in(Vm& vm, std::span<const AddressRange> places);

}  // namespace hotscope::hotspot
