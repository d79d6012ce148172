// The summary of the code cache that fatal error logs hold, and that a JVM prints when the cache is full.
#pragma once

#include <string_view>

#include "model/code_cache.hpp"

namespace hotscope::formats {

/// Adds what a line of the summary says. Returns whether it was one.
bool read_code_cache_line(std::string_view text, CodeCache& cache);

}  // namespace hotscope::formats
