#pragma once

#include <string>
#include <string_view>

namespace hotscope {

/// A native function as frames name it: demangled, and without its parameters, symbol version or clone suffix.
/// It takes a symbol, or a name as a debugger prints it.
std::string function_name(std::string_view symbol);

}  // namespace hotscope
