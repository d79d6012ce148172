#include "model/pause_history.hpp"

#include <algorithm>

namespace hotscope {
namespace {

// The VM notes a safepoint's start on two clocks, microseconds apart unless it loses the CPU between them.
constexpr Millis kSameStart = 20_ms;

/// Whether `later`, from a later look, is `earlier` again.
bool same_pause(const Pause& earlier, bool was_in_progress, const Pause& later) {
  if (earlier.operation != later.operation || !earlier.started || !later.started) return false;
  if (!was_in_progress) return earlier.started == later.started;
  return *later.started - *earlier.started < kSameStart &&
         *later.started + later.total >= *earlier.started + earlier.total;
}

std::vector<Pause> join_pauses(const std::vector<Seen<Safepoints>>& seen) {
  std::vector<Pause> pauses;
  std::size_t from = 0;  // Only a pause that the previous look showed can come again.
  std::optional<std::size_t> unfinished;
  for (const auto& safepoints : seen) {
    const auto known = pauses.size();
    auto oldest = known;
    const auto add = [&](const Pause& pause) {
      auto at = from;
      while (at < known && !same_pause(pauses[at], at == unfinished, pause)) ++at;
      if (at == known) {
        pauses.push_back(pause);
        return pauses.size() - 1;
      }
      auto earlier = std::exchange(pauses[at], pause);
      if (pause.requester.empty()) pauses[at].requester = std::move(earlier.requester);
      if (!pause.sync) pauses[at].sync = earlier.sync;
      if (at == unfinished) unfinished.reset();
      oldest = std::min(oldest, at);
      return at;
    };
    for (const auto& pause : safepoints->recent) add(pause);
    unfinished = safepoints->in_progress ? std::optional(add(*safepoints->in_progress)) : std::nullopt;
    from = oldest;
  }
  return pauses;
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

void measure_window(std::vector<Seen<Safepoints>> seen, PauseHistory& history) {
  std::erase_if(seen, [](const Seen<Safepoints>& safepoints) { return !safepoints->totals || safepoints->span; });
  if (seen.empty()) return;
  const auto window = time_between(*seen.front().at, *seen.back().at);
  if (window <= 0_ms) return;
  // The VM adds a pause to its totals when it ends.
  const auto stopped = [](const Safepoints& at) {
    return at.totals->total + (at.in_progress ? at.in_progress->total : 0_ms);
  };
  const auto& first = *seen.front()->totals;
  const auto& last = *seen.back()->totals;
  history.window = window;
  history.in_window = {.count = last.count - first.count,
                       .total = std::clamp(stopped(*seen.back()) - stopped(*seen.front()), 0_ms, *window)};
  if (first.sync && last.sync) history.in_window->sync = std::min(*last.sync - *first.sync, history.in_window->total);
}

}  // namespace

Result<PauseHistory> pause_history(const Series& run) {
  const auto seen = TRY(run.all(&Observation::safepoints));
  PauseHistory history{.pauses = join_pauses(seen)};
  for (const auto& safepoints : seen) {
    for (const auto& sums : safepoints->operations) add_sums(history.operations, sums);
    if (safepoints->span) history.span = history.span.value_or(0_ms) + *safepoints->span;
  }
  if (history.operations.empty() && !history.pauses.empty()) {
    for (const auto& pause : history.pauses) add_pause(history.operations, pause);
    const auto now = seen.back().at->uptime;
    if (const auto start = history.pauses.front().started; now && start) history.span = *now - *start;
  }
  std::stable_sort(history.operations.begin(), history.operations.end(),
                   [](const OperationPauses& a, const OperationPauses& b) { return a.total > b.total; });
  measure_window(seen, history);
  return history;
}

}  // namespace hotscope
