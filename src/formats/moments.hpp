// A log can hold any number of thread dumps. Memory holds the first, the last, and as many between as fit.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "formats/format.hpp"
#include "formats/limits.hpp"

namespace hotscope::formats {

/// What an observation's threads and profile take, in frames.
std::size_t weight_of(const Observation& observation);

/// Leaves of the threads only the VM's own, without frames. They tell which run the observation is of.
void drop_stacks(Observation& observation);
bool lost_its_stacks(const Observation& observation);

/// Makes `seen` fit the limits: drops the stacks of the oldest after the first, and every other one if they are more
/// than `most`. Compile tasks and memory figures are small, and outlast the stacks. Returns whether anything went.
template <std::derived_from<Sighting> T>
bool thin(std::vector<T>& seen, std::size_t most) {
  bool thinned = seen.size() > most;
  if (thinned) {
    // Of the older half only: the newest moments are what a diagnosis is about.
    std::size_t index = 0;
    std::erase_if(seen, [&](const T& /*one*/) { return ++index <= most / 2 && index % 2 == 0; });
  }
  std::size_t weight = 0;
  for (std::size_t i = seen.size() - std::min<std::size_t>(seen.size(), 2); i > 0; --i) {
    auto& observation = seen[i].observation;
    const auto own = weight_of(observation);
    weight += own;
    if (own == 0 || weight <= kMostEarlierFrames) continue;
    drop_stacks(observation);
    thinned = true;
  }
  return thinned;
}

constexpr std::string_view kThinned = "there are more moments than fit in memory; some between the first and last went";

/// The moments of one kind in one file.
class Moments {
 public:
  void add(Sighting sighting);
  [[nodiscard]] std::int64_t count() const { return count_; }
  /// Hands them over, with `facts` unless there was none.
  Reading finish(Facts facts, std::string problem = {});

 private:
  std::vector<Sighting> kept_;
  std::int64_t count_ = 0;
  std::size_t unweighed_ = 0;
  bool thinned_ = false;
};

/// How many frames one dump or profile may still keep.
class FrameAllowance {
 public:
  /// Whether a stack that has `depth` frames may have one more.
  bool grant(std::size_t depth) {
    const bool granted = used_ < (depth < kInnermostFrames ? kMostFrames : kMostWholeFrames);
    used_ += granted ? 1 : 0;
    refused_ = refused_ || !granted;
    return granted;
  }
  [[nodiscard]] bool refused_any() const { return refused_; }

  static constexpr std::string_view kStackEnds = "the file has more frames than hotscope keeps";

 private:
  std::size_t used_ = 0;
  bool refused_ = false;
};

}  // namespace hotscope::formats
