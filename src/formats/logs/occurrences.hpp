#pragma once

#include <algorithm>
#include <optional>

#include "base/units.hpp"

namespace hotscope::formats {

/// How often something happened, and between which times.
struct Occurrences {
  Count count;
  std::optional<Millis> first;
  std::optional<Millis> last;

  void add(const Occurrences& more) {
    count += more.count;
    if (more.first && (!first || *more.first < *first)) first = more.first;
    last = std::max(last, more.last);
  }
  void add(std::optional<Millis> time) { add({Count{1}, time, time}); }
};

}  // namespace hotscope::formats
