#pragma once

#include <string>

#include "hotspot/observer.hpp"

namespace hotscope::cli {

/// Whether `target` is a core, or else no file at all, and so a pid or a name.
bool names_jvm(const std::string& target);

/// The process of a pid, or of a part of a main class or jar name that matches one running JVM.
Result<Pid> find_process(const std::string& target);

/// By pid, name or core.
Result<hotspot::Observer> open_jvm(const std::string& target, const std::string& sysroot = {});

}  // namespace hotscope::cli
