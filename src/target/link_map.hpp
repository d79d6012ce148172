// The dynamic linker's list of libraries, for a core that has no list of mapped files.
#pragma once

#include <vector>

#include "target/target.hpp"

namespace hotscope::target {

/// The first page of each library. `program_data` is the main program's first writable memory.
std::vector<Mapping> linked_libraries(Target& target, AddressRange program_data);

/// All that a library maps, by its file. Without the file, the first page stands for it, so that a message can name it.
std::vector<Mapping> segments_of(const Target& target, const Mapping& first_page);

}  // namespace hotscope::target
