// The dynamic linker's list of libraries, for a core that has no list of mapped files.
#pragma once

#include <vector>

#include "target/target.hpp"

namespace hotscope::target {

/// The libraries' segments as mappings. `program_data` is the main program's first writable memory.
std::vector<Mapping> linked_libraries(Target& target, AddressRange program_data);

}  // namespace hotscope::target
