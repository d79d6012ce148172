// The VM's variables that several layouts need, and its arrays, whose lengths only the symbol table tells.
#pragma once

#include <string>
#include <vector>

#include "hotspot/vm.hpp"

namespace hotscope::hotspot {

/// For a change that left no trace in what the VM exports. JDK 8's VM calls itself 25, and so needs another test first.
Result<std::int64_t> vm_major_version(Vm& vm);

Result<AddressRange> variable_range(Vm& vm, std::string_view name);

/// An array of C strings.
Result<std::vector<std::string>> read_names(Vm& vm, std::string_view variable);

}  // namespace hotscope::hotspot
