#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/units.hpp"

namespace hotscope::formats {

struct FoundFile {
  std::string path;  // "-" is standard input.
  std::uint64_t size = 0;
  std::optional<Millis> modified;  // Only for a file in a folder: one that the user names comes in the order given.
  bool is_pipe = false;
  std::string problem;
};

/// The files that `targets` name or hold, each once.
Result<std::vector<FoundFile>> find_files(const std::vector<std::string>& targets);

/// Whether a file in a folder or an archive is the bookkeeping of macOS or of git.
bool is_clutter(std::string_view path);

/// The order of names in which dump9 comes before dump10.
bool naturally_before(std::string_view a, std::string_view b);

}  // namespace hotscope::formats
