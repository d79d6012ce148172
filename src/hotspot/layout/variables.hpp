// The VM's variables that several layouts need, and its arrays, whose lengths only the symbol table tells.
#pragma once

#include <string>
#include <vector>

#include "hotspot/vm.hpp"

namespace hotscope::hotspot {

/// For the few changes that left no trace in what the VM exports.
Result<std::int64_t> feature_release(Vm& vm);

Result<AddressRange> variable_range(Vm& vm, std::string_view name);

/// An array of C strings.
Result<std::vector<std::string>> read_names(Vm& vm, std::string_view variable);

/// The pointers in a GrowableArray that holds from one to `longest`.
Result<std::vector<Address>> read_short_list(Vm& vm, Address list, std::int64_t longest);

}  // namespace hotscope::hotspot
