#include "model/safepoints.hpp"

#include <algorithm>
#include <array>

namespace hotscope {

bool is_gc_operation(std::string_view operation) {
  constexpr std::array kPrefixes{"G1",         "Parallel", "GenCollect", "Serial",    "CMS",     "CGC",    "CollectFor",
                                 "Shenandoah", "Z",        "XMark",      "XRelocate", "XVerify", "Epsilon"};
  if (operation == "GC") return true;  // All that JDK 8's log tells.
  return operation != "ZombieAll" && std::any_of(kPrefixes.begin(), kPrefixes.end(),
                                                 [&](const char* prefix) { return operation.starts_with(prefix); });
}

void add_sums(std::vector<OperationPauses>& operations, const OperationPauses& more) {
  const auto sums = std::find_if(operations.begin(), operations.end(),
                                 [&](const OperationPauses& other) { return other.operation == more.operation; });
  if (sums == operations.end()) {
    operations.push_back(more);
    return;
  }
  sums->count += more.count;
  sums->total += more.total;
  if (more.sync) sums->sync = sums->sync.value_or(0_ms) + *more.sync;
  if (more.longest.total > sums->longest.total) sums->longest = more.longest;
}

void add_pause(std::vector<OperationPauses>& operations, const Pause& pause) {
  add_sums(
      operations,
      {.operation = pause.operation, .count = Count{1}, .total = pause.total, .sync = pause.sync, .longest = pause});
}

}  // namespace hotscope
