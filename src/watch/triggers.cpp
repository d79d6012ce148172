#include "watch/triggers.hpp"

#include <algorithm>
#include <cmath>

#include "model/compilers.hpp"
#include "model/safepoints.hpp"

namespace hotscope::watch {
namespace {

// The load of a healthy server swings by less than this from one interval to the next.
constexpr double kRateFactor = 2;
constexpr double kLevelFactor = 1.25;
// Nearly all compiles take less than this, and nearly all pauses.
constexpr Millis kLongCompile = 1_s;
constexpr ByteCount kLargeCompile = 64_MB;
constexpr Millis kLongPause = 200_ms;

bool is_long(const CompileTask& task, const Observation& earlier, const Observation& now) {
  if ((task.age && *task.age >= kLongCompile) || (task.arena && *task.arena >= kLargeCompile)) return true;
  if (!earlier.compilers || time_between(earlier, now) < kLongCompile) return false;
  const auto& threads = earlier.compilers->threads;
  return std::any_of(threads.begin(), threads.end(),
                     [&](const auto& one) { return one.task && one.task->id == task.id; });
}

}  // namespace

bool has_moved(const Summary& at_last_look, const Summary& now) {
  return std::any_of(now.begin(), now.end(), [&](const auto& entry) {
    const Measure& measure = *measure_of(entry.first);
    const auto then = at_last_look.find(entry.first);
    if (measure.notable == 0 || then == at_last_look.end()) return false;
    const auto [low, high] = std::minmax(then->second, entry.second);
    return high - low >= measure.notable && high >= low * (measure.is_counter() ? kRateFactor : kLevelFactor);
  });
}

bool is_under_way(const Observation& earlier, const Observation& now) {
  if (now.safepoints && now.safepoints->in_progress && now.safepoints->in_progress->total >= kLongPause) return true;
  if (!now.compilers) return false;
  const auto& threads = now.compilers->threads;
  return std::any_of(threads.begin(), threads.end(),
                     [&](const auto& one) { return one.task && is_long(*one.task, earlier, now); });
}

}  // namespace hotscope::watch
