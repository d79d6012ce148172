#include "rules/review.hpp"

#include <algorithm>
#include <map>

#include "rules/engine.hpp"
#include "rules/trends.hpp"

namespace hotscope::rules {
namespace {

std::vector<PastFinding> fold_repeats(const JvmHistory& history) {
  std::map<std::pair<std::string, std::string>, PastFinding> by_fault;
  for (const auto& episode : history.episodes) {
    const auto& culprits = episode.finding.culprits;
    auto& past = by_fault[{episode.finding.rule, culprits.empty() ? "" : culprits.front().name}];
    const Millis began_at = past.times == Count{0} ? episode.began_at : past.episode.began_at;
    const auto worth = [](const Episode& one) { return std::pair(one.finding.severity, !one.snapshot.empty()); };
    if (past.times == Count{0} || worth(episode) >= worth(past.episode)) past.episode = episode;
    past.jvm = history.watched.jvm;
    past.times += Count{1};
    past.episode.began_at = began_at;
    past.episode.ended_at = episode.ended_at;
    past.episode.ending = episode.ending;
  }
  std::vector<PastFinding> findings;
  for (auto& entry : by_fault) findings.push_back(std::move(entry.second));
  return findings;
}

bool has_rule(const std::vector<PastFinding>& findings, std::string_view rule) {
  return std::any_of(findings.begin(), findings.end(),
                     [&](const auto& past) { return past.episode.finding.rule == rule; });
}

void add_coverage(const Report& last, HistoryReport& report) {
  for (const auto& rule : last.passed) {
    if (std::find(report.passed.begin(), report.passed.end(), rule) == report.passed.end())
      report.passed.push_back(rule);
  }
  std::erase_if(report.passed, [&](const auto& rule) { return has_rule(report.findings, rule); });
  for (const auto& gap : last.unchecked) {
    const auto same = [&](const Unchecked& known) { return known.rule == gap.rule; };
    if (std::none_of(report.unchecked.begin(), report.unchecked.end(), same)) report.unchecked.push_back(gap);
  }
}

}  // namespace

void review(const JvmHistory& history, HistoryReport& report) {
  report.jvms.push_back(history.watched);
  report.jvm = report.jvms.size() == 1 ? std::optional(history.watched.jvm) : std::nullopt;

  auto findings = fold_repeats(history);
  // The last look holds what `watch` does not follow: findings without symptoms, and those of newer rules.
  const auto last = diagnose(history.last_look);
  for (const auto& finding : last.findings) {
    if (has_rule(findings, finding.rule)) continue;
    findings.push_back({.episode = {.finding = finding, .began_at = history.watched.last_seen_at},
                        .jvm = history.watched.jvm,
                        .times = Count{1}});
  }
  const auto rank = [](const PastFinding& past) {
    return std::pair(past.episode.finding.severity, past.episode.began_at.value);
  };
  for (auto& past : findings) {
    const auto lower = [&](const PastFinding& other) { return rank(other) < rank(past); };
    report.findings.insert(std::find_if(report.findings.begin(), report.findings.end(), lower), std::move(past));
  }
  for (auto& trend : trends(history.watched.jvm, history.samples)) report.trends.push_back(std::move(trend));
  if (!history.last_look.runs.empty()) add_coverage(last, report);
}

}  // namespace hotscope::rules
