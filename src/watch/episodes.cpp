#include "watch/episodes.hpp"

#include <algorithm>

namespace hotscope::watch {
namespace {

// A fault that comes in bursts is one episode, though a look may fall between two of them.
constexpr int kCleanLooks = 3;
// A rule that cannot run clears nothing. But an alert must not stay for ever on old evidence either.
constexpr int kMostLooksWithout = 10;

Change ended(Episode episode, Millis at, std::string_view ending) {
  episode.ended_at = at;
  episode.ending = ending;
  return {.kind = Change::Kind::kEnded, .episode = std::move(episode), .at = at};
}

}  // namespace

bool Episodes::is_news(const Finding& finding) const {
  const auto open = open_.find(finding.rule);
  return finding.severity > (open == open_.end() ? Severity::kInfo : open->second.episode.finding.severity);
}

Change Episodes::begin(Finding finding, Millis at) {
  const auto [open, is_new] = open_.try_emplace(finding.rule, Open{.episode = {.began_at = at}});
  open->second.episode.finding = std::move(finding);
  return {.kind = is_new ? Change::Kind::kBegan : Change::Kind::kWorsened, .episode = open->second.episode, .at = at};
}

std::vector<Change> Episodes::end_cleared(const Report& report, Millis at) {
  std::vector<Change> changes;
  for (auto entry = open_.begin(); entry != open_.end();) {
    auto& open = entry->second;
    const auto& rule = entry->first;
    const auto is_rule = [&](const Unchecked& gap) { return gap.rule == rule; };
    if (report.shows_fault(rule)) {
      open.looks_without = open.clean_looks = 0;
    } else {
      if (open.looks_without++ == 0) open.missing_since = at;
      if (std::none_of(report.unchecked.begin(), report.unchecked.end(), is_rule)) ++open.clean_looks;
    }
    if (open.clean_looks < kCleanLooks && open.looks_without < kMostLooksWithout) {
      ++entry;
      continue;
    }
    const auto* ending = open.clean_looks == kCleanLooks ? "it cleared" : "it could no longer be checked";
    changes.push_back(ended(std::move(open.episode), open.missing_since, ending));
    entry = open_.erase(entry);
  }
  return changes;
}

std::vector<Change> Episodes::end_all(Millis at, std::string_view ending) {
  std::vector<Change> changes;
  for (auto& entry : std::exchange(open_, {})) changes.push_back(ended(std::move(entry.second.episode), at, ending));
  return changes;
}

std::map<std::string, Severity> Episodes::holding() const {
  std::map<std::string, Severity> severities;
  for (const auto& [rule, open] : open_) severities[rule] = open.episode.finding.severity;
  return severities;
}

bool Episodes::may_be_ending() const {
  return std::any_of(open_.begin(), open_.end(), [](const auto& entry) { return entry.second.looks_without > 0; });
}

}  // namespace hotscope::watch
