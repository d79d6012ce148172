#pragma once

#include <optional>
#include <string_view>

#include "model/compilers.hpp"

namespace hotscope::formats {

/// A task as HotSpot prints it in thread dumps, fatal error logs and compilation logs, from its id on:
/// "41155 %  !   4       pkg.Class::method @ 12 (384 bytes)".
std::optional<CompileTask> parse_compile_task(std::string_view text);

}  // namespace hotscope::formats
