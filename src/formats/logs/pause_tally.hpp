#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "model/safepoints.hpp"

namespace hotscope::formats {

/// Folds any number of pauses, oldest first, into bounded memory.
class PauseTally {
 public:
  void add(const Pause& pause);
  [[nodiscard]] Count count() const { return count_; }
  [[nodiscard]] Millis longest() const { return longest_; }
  [[nodiscard]] Safepoints result(std::optional<Millis> span) const;

 private:
  Safepoints kept_;  // Its `recent` is a ring.
  Count count_;
  Millis longest_;
};

/// Adds to `earlier` what the next file of the same log shows.
void append_pauses(Safepoints& earlier, const Safepoints& later);

}  // namespace hotscope::formats
