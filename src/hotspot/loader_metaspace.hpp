#pragma once

#include <span>
#include <vector>

#include "base/units.hpp"
#include "hotspot/class_graph.hpp"

namespace hotscope::hotspot {

/// The size of the Metaspace chunks that each of these holds.
Result<std::vector<ByteCount>> metaspace_of(Vm& vm, std::span<const LoaderData> loaders);

}  // namespace hotscope::hotspot
