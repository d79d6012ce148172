// Each file in commands/ defines one Command.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "base/result.hpp"

namespace hotscope::cli {

class CommandLine;

enum class Exit : std::uint8_t { kOk = 0, kFaultFound = 1, kFailed = 2 };

struct Command {
  std::string_view name;
  int rank = 0;               // Its place in the help: 10s diagnose, 20s look, 30s to 40s subsystems, 50s over time.
  std::string_view summary;   // The question that it answers.
  std::string_view examples;  // Lines.
  /// Declares its options, parses them, and does the work. An error is printed as one line, with exit status 2.
  Result<Exit> (*run)(CommandLine& line) = nullptr;
};

std::span<const Command* const> all_commands();

}  // namespace hotscope::cli
