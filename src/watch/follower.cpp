#include "watch/follower.hpp"

#include <algorithm>
#include <cmath>
#include <ctime>
#include <iterator>

#include "rules/engine.hpp"
#include "store/snapshot.hpp"
#include "watch/triggers.hpp"

namespace hotscope::watch {
namespace {

constexpr Millis kWindowStep = 250_ms;
// A deadlock moves no counter, so a look is due after this many intervals in any case.
constexpr double kRoutineIntervals = 12;
constexpr double kIntervalsWhileSick = 4;
// After a look the JVM is left alone for this many times the CPU that it took, so looks use 2% of a core at most.
constexpr double kRestFactor = 50;
// These rules judge growth, which can be too slow to show within one look.
const std::set<std::string> kSlowRules{"loader-leak", "table-bloat"};

Millis own_cpu() { return from_seconds(static_cast<double>(std::clock()) / CLOCKS_PER_SEC); }

Observation baseline_of(const Observation& seen) {
  return {
      .uptime = seen.uptime, .taken_at = seen.taken_at, .tables = seen.tables, .loaders = seen.loaders, .gc = seen.gc};
}

std::vector<Tid> blamed_threads(const Finding& finding) {
  std::vector<Tid> tids;
  for (const auto& thread : finding.evidence.stacks) {
    if (thread.tid) tids.push_back(*thread.tid);
  }
  return tids;
}

const Finding* fault_of(const Report& report, std::string_view rule) {
  const auto is_it = [&](const Finding& one) { return one.rule == rule && one.severity != Severity::kInfo; };
  const auto found = std::find_if(report.findings.begin(), report.findings.end(), is_it);
  return found == report.findings.end() ? nullptr : &*found;
}

}  // namespace

Millis next_on_grid(Millis now, Millis step) { return step * (std::floor(now / step) + 1); }

Status Follower::step(Millis now) {
  const Millis cpu_before = own_cpu();
  if (look_.empty()) {
    TRY(tick(now));
  } else {
    const bool last = now >= look_ends_;
    look_.push_back(TRY(observe(now, last ? Depth::kDiagnosis : Depth::kCounters, last)));
    if (last) end_look(now);
  }
  look_cost_ += own_cpu() - cpu_before;
  if (looked_ == now) rested_ = now + look_cost_ * kRestFactor;
  if (look_.empty()) look_cost_ = 0_ms;
  due_ = look_.empty() ? next_on_grid(now, pace_.interval)
                       : std::min(next_on_grid(now, std::min(kWindowStep, pace_.interval)), look_ends_);
  // What is under way is followed without a gap.
  if (looked_ == now && is_under_way(ticks_.back(), ticks_.back()))
    due_ = std::min(due_, std::max(rested_, now + kWindowStep));
  return {};
}

void Follower::end(Millis at, std::string_view ending) {
  // A fault may well be why the JVM has gone, so the look that was cut short is judged too.
  if (look_.size() > 1) announce(sightings({}, suspected_));
  look_.clear();
  for (auto& change : episodes_.end_all(at, ending)) news_.changes.push_back(std::move(change));
}

report::JvmMetrics Follower::metrics() const {
  return {.jvm = jvm_,
          .sample = readings_.latest(),
          .findings = episodes_.holding(),
          .unchecked_rules = unchecked_rules_,
          .trends = readings_.trends()};
}

Result<Observation> Follower::observe(Millis now, Depth depth, bool is_last) {
  auto seen = TRY(observe_({.depth = depth, .may_hold = false}, is_last));
  readings_.add(seen, depth != Depth::kCounters);
  if (now >= next_sample_) {
    next_sample_ = next_on_grid(now, pace_.interval);
    news_.samples.push_back(readings_.close_interval());
    for (auto& trend : readings_.new_trends(jvm_)) news_.trends.push_back(std::move(trend));
  }
  return seen;
}

Status Follower::tick(Millis now) {
  if (!looked_) return begin_look(now);
  if (ticks_.size() == 2) ticks_.erase(ticks_.begin());
  ticks_.push_back(TRY(observe(now, Depth::kCounters)));

  const auto by_counters = rules::diagnose(case_of(ticks_));
  const auto holding = episodes_.holding();
  const auto suspected_before = std::exchange(suspected_, {});
  bool urgent = false;
  for (const auto& finding : by_counters.findings) {
    if (finding.severity != Severity::kInfo) suspected_.insert(finding.rule);
    urgent = urgent || (episodes_.is_news(finding) && !suspected_before.contains(finding.rule));
  }
  // A rate is known only from the second reading on.
  summary_at_look_.insert(readings_.summary().begin(), readings_.summary().end());
  const double intervals = episodes_.may_be_ending()               ? 0
                           : holding.empty() && suspected_.empty() ? kRoutineIntervals
                                                                   : kIntervalsWhileSick;
  const bool wanted = now - *looked_ >= pace_.interval * intervals || is_under_way(ticks_.front(), ticks_.back()) ||
                      has_moved(summary_at_look_, readings_.summary());
  return urgent || (wanted && now >= rested_) ? begin_look(now) : Status();
}

Status Follower::begin_look(Millis now) {
  look_.push_back(TRY(observe(now, Depth::kDiagnosis, !suspected_.empty())));
  look_ends_ = now + pace_.window;
  summary_at_look_ = readings_.summary();
  // It may be over before the window is.
  if (!suspected_.empty()) announce(sightings(ticks_, suspected_));
  return {};
}

void Follower::end_look(Millis now) {
  const auto seen = case_of(look_);
  auto report = rules::diagnose(seen);
  std::vector<Sighting> found;
  for (const auto& finding : report.findings) found.push_back({finding, look_});
  const auto add_missed = [&](std::vector<Sighting> more) {
    for (auto& sighting : more) {
      if (fault_of(report, sighting.finding.rule) != nullptr) continue;
      report.findings.push_back(sighting.finding);
      found.push_back(std::move(sighting));
    }
  };
  if (!suspected_.empty()) add_missed(sightings(ticks_, suspected_));
  // A rule that cannot run on this look would judge the baseline alone.
  auto slow_rules = kSlowRules;
  for (const auto& gap : report.unchecked) slow_rules.erase(gap.rule);
  std::uint64_t period = 1;
  for (auto& baseline : baselines_) {
    if (baseline) add_missed(sightings({*baseline}, slow_rules));
    if (!baseline || looks_ % period == period / 2) baseline = baseline_of(look_.back());
    period *= 4;
  }

  const Millis at = look_.back().taken_at.value_or(0_ms);
  for (auto& change : episodes_.end_cleared(report, at)) news_.changes.push_back(std::move(change));
  announce(std::move(found));
  news_.last_look = store::encode_snapshot(seen).value_or("");
  unchecked_rules_ = report.unchecked.size();
  ticks_ = {std::move(look_.back())};
  // Stacks are most of an observation's memory, and the counters have nothing to compare them with.
  ticks_.back().threads = {};
  look_.clear();
  looked_ = now;
  ++looks_;
}

Case Follower::case_of(std::vector<Observation> observations) const {
  return {.runs = {Series{.origin = Origin::kLive, .jvm = jvm_, .observations = std::move(observations)}}};
}

/// The faults among `rules` that show when `earlier` is put before the look.
std::vector<Follower::Sighting> Follower::sightings(const std::vector<Observation>& earlier,
                                                    const std::set<std::string>& rules) const {
  auto observations = earlier;
  observations.insert(observations.end(), look_.begin(), look_.end());
  const auto report = rules::diagnose(case_of(observations));
  std::vector<Sighting> found;
  for (const auto& rule : rules) {
    if (const Finding* fault = fault_of(report, rule)) found.push_back({*fault, observations});
  }
  return found;
}

/// Only here is a thread ever held: one that a finding blames, to copy its stack for the snapshot.
void Follower::announce(std::vector<Sighting> sightings) {
  for (auto& [finding, observations] : sightings) {
    if (!episodes_.is_news(finding)) continue;
    const Millis at = observations.back().taken_at.value_or(0_ms);
    auto seen = case_of(std::move(observations));
    const auto blamed = blamed_threads(finding);
    if (auto detail = observe_(
            {.depth = Depth::kDetail, .may_hold = pace_.may_hold && !blamed.empty(), .hold_only = blamed}, true)) {
      auto fuller = seen;
      fuller.runs.front().observations.push_back(std::move(*detail));
      const auto report = rules::diagnose(fuller);
      // Unless the fault has just passed: the snapshot must show it.
      if (const Finding* again = fault_of(report, finding.rule);
          again != nullptr && again->severity >= finding.severity) {
        finding = *again;
        seen = std::move(fuller);
      }
    }
    auto& change = news_.changes.emplace_back(episodes_.begin(std::move(finding), at));
    change.snapshot = store::encode_snapshot(seen).value_or("");
  }
}

}  // namespace hotscope::watch
