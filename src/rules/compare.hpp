// Finds the JVMs that differ from the rest.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "model/comparison.hpp"
#include "model/flags.hpp"
#include "model/history.hpp"

namespace hotscope::rules {

/// The little of a JVM that is compared, so that hundreds fit in memory.
struct Peer {
  std::string target;
  Jvm jvm;
  std::vector<Finding> faults;
  std::vector<std::string> passed;
  Part<Flags> flags;
  Summary measures;
};

/// Fails if nothing in it can be compared.
Result<Peer> peer_of(std::string target, const Case& seen);
/// Its faults are all that it ever had, and its rates are those of its last ten minutes.
Result<Peer> peer_of(std::string target, const JvmHistory& history);

Comparison compare(std::span<const Peer> peers);

}  // namespace hotscope::rules
