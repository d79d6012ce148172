// The JDK bugs of known_bugs.toml.
#pragma once

#include <string_view>
#include <vector>

#include "model/finding.hpp"

namespace hotscope::rules {

/// The bugs filed under `topic` that this JVM's version has; all of them if its version is not known.
std::vector<KnownBug> known_bugs(std::string_view topic, const Jvm& jvm);

}  // namespace hotscope::rules
