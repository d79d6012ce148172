// From the files that an engineer has to observations.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "model/observation.hpp"

namespace hotscope::formats {

/// Told how many bytes have been read, and of how many. The total is 0 where a pipe hides it.
using Progress = std::function<void(std::uint64_t done, std::uint64_t total)>;

/// Reads files, folders, archives, and "-" as standard input. What is not understood is an Input with a problem.
Result<Case> read_files(const std::vector<std::string>& targets, const Progress& progress);

/// The same for one file that is in memory.
Result<Case> read_content(const std::string& path, std::string_view content);

}  // namespace hotscope::formats
