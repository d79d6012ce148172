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

void add_pause(std::vector<OperationPauses>& operations, const Pause& pause) {
  auto sums = std::find_if(operations.begin(), operations.end(),
                           [&](const OperationPauses& other) { return other.operation == pause.operation; });
  if (sums == operations.end()) sums = operations.insert(sums, {.operation = pause.operation, .longest = pause});
  sums->count += Count{1};
  sums->total += pause.total;
  if (pause.sync) sums->sync = sums->sync.value_or(0_ms) + *pause.sync;
  if (pause.total > sums->longest.total) sums->longest = pause;
}

}  // namespace hotscope
