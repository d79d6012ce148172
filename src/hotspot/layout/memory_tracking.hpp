// The counters of native memory tracking. Their tables are laid out by the number of categories, which symbols' sizes
// give.
#pragma once

#include <string>
#include <vector>

#include "hotspot/vm.hpp"

namespace hotscope::hotspot {

struct TrackingLayout {
  struct Category {
    std::string name;
    Address malloc;  // A count, then bytes; like `arena`.
    Address arena;
    Address mapped;  // Reserved bytes, then committed.
  };
  std::vector<Category> categories;
  Address overhead;  // A count of blocks, then the bytes of their headers or, from JDK 17, of the blocks.

  /// What tracking itself takes, where all tracked blocks hold `in_blocks`.
  Result<ByteCount> headers(Vm& vm, ByteCount in_blocks) const;

  static Result<TrackingLayout> resolve(Vm& vm);
};

}  // namespace hotscope::hotspot
