// What the garbage collector costs, and what it achieves.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/units.hpp"
#include "model/reflect.hpp"

namespace hotscope {

/// One stop of the world for the collector, or one cycle that it ran beside the application.
struct Collection {
  Millis started;  // In uptime, where the source has it; otherwise on the source's own clock.
  Millis took;
  bool concurrent = false;
  bool full = false;  // It looked at the whole heap.
  std::string cause;  // As the VM words it: "Allocation Failure", "System.gc()".
  std::optional<ByteCount> used_before;
  std::optional<ByteCount> used_after;
  HOTSCOPE_FIELDS(started, took, concurrent, full, cause, used_before, used_after)

  [[nodiscard]] Millis ended() const { return started + took; }
};

/// Successive collections, summed. A log of any length folds into a few of these.
struct GcStretch {
  Millis started;
  Millis span;
  Millis paused;
  Millis in_cycles;  // Counted only for ZGC and Shenandoah, which hold back threads when a cycle is too slow.
  Count collections;
  Count full_collections;
  Count stalls;       // Allocations that had to wait for a cycle.
  std::string cause;  // The one that took most time.
  /// Means in which each collection counts by its time, so that those that cost most decide.
  std::optional<ByteCount> mean_used_after;
  std::optional<ByteCount> mean_freed;
  HOTSCOPE_FIELDS(started, span, paused, in_cycles, collections, full_collections, stalls, cause, mean_used_after,
                  mean_freed)
};

/// The running totals of one kind of collection.
struct GcCounter {
  std::string name;  // As the management beans have it: "G1 Old Generation", "ZGC Cycles".
  bool concurrent = false;
  bool full = false;
  Count count;
  Millis time;  // With the collection in progress, so far.
  std::optional<Collection> last;
  std::optional<Millis> running_since;  // In uptime, if one is in progress.
  HOTSCOPE_FIELDS(name, concurrent, full, count, time, last, running_since)
};

struct Gc {
  std::string collector;  // As Flags::collector() names it.
  std::optional<ByteCount> heap_limit;
  std::optional<Millis> paused;      // Since the JVM started; for a file, in all that it covers.
  std::string cause;                 // Of the latest collection.
  std::vector<GcCounter> counters;   // From a live JVM or a core.
  std::vector<GcStretch> stretches;  // Oldest first: the latest ones, and the busiest of those before.
  HOTSCOPE_FIELDS(collector, heap_limit, paused, cause, counters, stretches)
};

/// Folds collections, given in the order in which they ended, into a bounded list of stretches.
class GcHistory {
 public:
  /// A stretch ends once it has this much time and this many collections.
  static constexpr Millis kStretchTime = 5_s;
  static constexpr Count kStretchCollections{4};

  void add(const Collection& collection);
  void add_stall() { ++stalls_.value; }
  [[nodiscard]] Millis paused() const { return paused_; }
  [[nodiscard]] std::vector<GcStretch> stretches() const;

 private:
  struct Mean {
    double sum = 0;
    double weight = 0;

    void add(ByteCount size, Millis took);
    [[nodiscard]] std::optional<ByteCount> value() const;
  };

  struct Tally {
    GcStretch stretch;
    Mean used_after;
    Mean freed;
    std::vector<std::pair<std::string, Millis>> causes;

    void add(const Collection& collection);
    [[nodiscard]] GcStretch result() const;
  };

  void close();

  std::vector<GcStretch> closed_;
  std::optional<Tally> open_;
  std::optional<Millis> clock_;  // When the latest collection ended.
  Millis cycles_until_;
  Millis paused_;
  Count stalls_;
};

/// The part of a stretch in which the collector was at work.
Share busy_share(const GcStretch& stretch);

}  // namespace hotscope
