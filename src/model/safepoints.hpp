#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/units.hpp"
#include "model/part.hpp"
#include "model/reflect.hpp"

namespace hotscope {

/// One stop of the world.
struct Pause {
  std::string operation;                  // As the VM names it, without "VM_"; empty where the source does not.
  std::optional<Millis> started;          // In uptime.
  Millis total;                           // With the time to reach the safepoint.
  std::optional<Millis> sync;             // The time to reach the safepoint.
  std::string requester;                  // A thread's name.
  std::vector<std::string> late_threads;  // Those that had not stopped, where the source names them.
  HOTSCOPE_FIELDS(operation, started, total, sync, requester, late_threads)
};

/// All the pauses of one operation that the source holds. A log of any length folds into these.
struct OperationPauses {
  std::string operation;
  Count count;
  Millis total;
  std::optional<Millis> sync;
  Pause longest;
  HOTSCOPE_FIELDS(operation, count, total, sync, longest)
};

/// Since the JVM started.
struct SafepointTotals {
  Count count;
  Millis total;
  std::optional<Millis> sync;
  HOTSCOPE_FIELDS(count, total, sync)
};

struct OperationCount {
  std::string operation;
  Count count;
  HOTSCOPE_FIELDS(operation, count)
};

/// A log or a recording fills `operations`. A JVM keeps less: `recent`, `counts` and the two records.
struct Safepoints {
  Part<SafepointTotals> totals;
  std::optional<Pause> in_progress;  // Its times are those so far.
  bool synchronizing = false;        // The safepoint in progress still waits for a thread to stop.
  std::vector<OperationPauses> operations;
  std::optional<Millis> span;  // How much time `operations` cover.
  std::vector<Pause> recent;   // Oldest first.
  std::vector<Pause> slowest_syncs;
  std::vector<OperationCount> counts;       // Since the JVM started.
  std::optional<Millis> longest_operation;  // Since the JVM started, without the time to reach the safepoint.
  std::optional<Millis> longest_sync;
  std::string unread;  // Why a JVM's operations, recent or in progress, could not be read.
  HOTSCOPE_FIELDS(totals, in_progress, synchronizing, operations, span, recent, slowest_syncs, counts,
                  longest_operation, longest_sync, unread)
};

/// Whether an operation of this name is a collector's work.
bool is_gc_operation(std::string_view operation);

/// Adds a pause to its operation's sums.
void add_pause(std::vector<OperationPauses>& operations, const Pause& pause);
/// Adds one operation's sums from another source.
void add_sums(std::vector<OperationPauses>& operations, const OperationPauses& more);

}  // namespace hotscope
