#pragma once

#include <functional>
#include <string>
#include <vector>

#include "cli/command_line.hpp"
#include "model/threads.hpp"

namespace hotscope::cli {

/// The options --name and --tid. A thread must match one of them, if any are given.
struct ThreadFilter {
  std::vector<std::string> names;
  std::vector<std::string> tids;

  void declare(CommandLine& line);
  [[nodiscard]] Result<std::function<bool(const Thread&)>> predicate() const;
};

}  // namespace hotscope::cli
