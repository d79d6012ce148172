#include "model/safepoints.hpp"

#include <algorithm>
#include <array>

namespace hotscope {
namespace {

OperationPauses& sums_of(std::vector<OperationPauses>& operations, const std::string& operation) {
  const auto sums = std::find_if(operations.begin(), operations.end(),
                                 [&](const OperationPauses& other) { return other.operation == operation; });
  return sums != operations.end() ? *sums : operations.emplace_back(OperationPauses{.operation = operation});
}

void add(OperationPauses& sums, Count count, Millis total, std::optional<Millis> sync, const Pause& longest) {
  if (sums.count == Count{} || longest.total > sums.longest.total) sums.longest = longest;
  sums.count += count;
  sums.total += total;
  if (sync) sums.sync = sums.sync.value_or(0_ms) + *sync;
}

}  // namespace

bool is_gc_operation(std::string_view operation) {
  constexpr std::array kPrefixes{"G1",         "Parallel", "GenCollect", "Serial",    "CMS",     "CGC",    "CollectFor",
                                 "Shenandoah", "Z",        "XMark",      "XRelocate", "XVerify", "Epsilon"};
  if (operation == "GC") return true;  // All that JDK 8's log tells.
  return operation != "ZombieAll" && std::any_of(kPrefixes.begin(), kPrefixes.end(),
                                                 [&](const char* prefix) { return operation.starts_with(prefix); });
}

void add_sums(std::vector<OperationPauses>& operations, const OperationPauses& more) {
  add(sums_of(operations, more.operation), more.count, more.total, more.sync, more.longest);
}

void add_pause(std::vector<OperationPauses>& operations, const Pause& pause) {
  add(sums_of(operations, pause.operation), Count{1}, pause.total, pause.sync, pause);
}

}  // namespace hotscope
