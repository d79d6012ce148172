#pragma once

#include "model/finding.hpp"

namespace hotscope::rules {

/// The cure for a heap that is too small at `limit`.
Remedy larger_heap(const Series& run, ByteCount limit);

}  // namespace hotscope::rules
