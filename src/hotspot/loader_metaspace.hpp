#pragma once

#include <array>
#include <span>
#include <vector>

#include "base/units.hpp"
#include "hotspot/layout/class_graph.hpp"
#include "hotspot/window.hpp"

namespace hotscope::hotspot {

/// What each of a loader's two spaces says of its size: a number of words, or where its list of chunks starts.
using SpaceHeads = std::array<std::uint64_t, 2>;

/// The spaces lie next to their loader's data, so this is cheap during the walk over those.
Result<SpaceHeads> read_space_heads(Window& window, const MetaspaceLayout& layout, Address metaspace);

/// The size of the Metaspace chunks that each of these holds.
Result<std::vector<ByteCount>> metaspace_of(Vm& vm, std::span<const SpaceHeads> loaders);

}  // namespace hotscope::hotspot
