#include "formats/logs/pause_tally.hpp"

#include <algorithm>

#include "formats/logs/keep_greatest.hpp"

namespace hotscope::formats {
namespace {

constexpr std::size_t kRecentKept = 64;
constexpr std::size_t kSyncsKept = 10;
constexpr std::size_t kMostOperations = 200;  // A JDK has about 80.

void keep_slow_sync(std::vector<Pause>& slowest, const Pause& pause) {
  if (!pause.sync && pause.late_threads.empty()) return;
  keep_greatest(slowest, kSyncsKept, pause,
                [](const Pause& each) { return std::pair(!each.late_threads.empty(), each.sync); });
}

auto find_operation(std::vector<OperationPauses>& operations, std::string_view name) {
  return std::find_if(operations.begin(), operations.end(), [&](const auto& sums) { return sums.operation == name; });
}

}  // namespace

void PauseTally::add(const Pause& pause) {
  auto& operations = kept_.operations;
  if (operations.size() < kMostOperations || find_operation(operations, pause.operation) != operations.end()) {
    add_pause(operations, pause);
  } else {
    add_pause(operations, {.started = pause.started, .total = pause.total, .sync = pause.sync});
  }
  keep_slow_sync(kept_.slowest_syncs, pause);
  if (kept_.recent.size() < kRecentKept) kept_.recent.emplace_back();
  kept_.recent[count_.value++ % kRecentKept] = pause;
  longest_ = std::max(longest_, pause.total);
}

Safepoints PauseTally::result(std::optional<Millis> span) const {
  auto safepoints = kept_;
  safepoints.span = span;
  auto& recent = safepoints.recent;
  if (recent.size() == kRecentKept)
    std::rotate(recent.begin(), recent.begin() + count_.value % kRecentKept, recent.end());
  return safepoints;
}

void append_pauses(Safepoints& earlier, const Safepoints& later) {
  for (const auto& more : later.operations) add_sums(earlier.operations, more);
  for (const auto& pause : later.slowest_syncs) keep_slow_sync(earlier.slowest_syncs, pause);
  auto& recent = earlier.recent;
  recent.insert(recent.end(), later.recent.begin(), later.recent.end());
  if (recent.size() > kRecentKept) recent.erase(recent.begin(), recent.end() - kRecentKept);
  earlier.span = earlier.span && later.span ? std::optional(*earlier.span + *later.span) : std::nullopt;
}

}  // namespace hotscope::formats
