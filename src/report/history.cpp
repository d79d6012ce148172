#include "report/history.hpp"

#include <algorithm>
#include <span>

namespace hotscope::report {
namespace {

constexpr std::size_t kFindingsInFull = 3;
constexpr std::size_t kJvmsListed = 20;

void write_findings(Page& page, const std::vector<PastFinding>& findings, Length length) {
  for (std::size_t i = 0; i < findings.size(); ++i) {
    const auto& past = findings[i];
    page.line("{}, {}.", describe(past.jvm), when(past));
    if (!past.episode.snapshot.empty()) page.line("Snapshot: {}", shell_quote(past.episode.snapshot));
    if (length == Length::kLong || i < kFindingsInFull) {
      write(page, past.episode.finding, length);
    } else {
      write_headline(page, past.episode.finding);
      page.end_line();
    }
  }
}

void write_jvms(Page& page, std::span<const WatchedJvm> jvms, Length length) {
  const auto shown = length == Length::kLong ? jvms.size() : std::min(jvms.size(), kJvmsListed);
  std::vector<Row> rows;
  for (const auto& watched : jvms.last(shown)) {
    rows.push_back({or_dash(watched.jvm.pid), watched.jvm.main, watched.jvm.version, utc_text(watched.first_seen_at),
                    to_text(watched.last_seen_at - watched.first_seen_at), watched.ended ? "ended" : ""});
  }
  page.table({{"PID", true}, {"MAIN"}, {"JDK"}, {"WATCHED FROM"}, {"FOR", true}, {""}}, rows);
  if (shown < jvms.size()) page.line("... and {} earlier, with --verbose", jvms.size() - shown);
  page.end_line();
}

}  // namespace

std::string when(const PastFinding& past) {
  const auto& episode = past.episode;
  const auto begin = fmt::format("{}from {}", past.times > Count{1} ? fmt::format("{} times ", past.times) : "",
                                 utc_text(episode.began_at));
  if (!episode.ended_at) return begin + ", and still when last seen";
  return fmt::format("{} for {}, until {}", begin, *episode.ended_at - episode.began_at, episode.ending);
}

void write(Page& page, const HistoryReport& report, Length length) {
  if (!report.any_rule_ran()) {
    page.add("No check could run, so this history says nothing about the JVMs' health.", Style::kYellow).end_line();
    page.end_line();
  } else if (!report.has_fault()) {
    const auto* scope = report.unchecked.empty() ? "" : " by the checks that could run";
    page.add(fmt::format("No fault found{} in all the time watched.", scope), Style::kGreen).end_line();
    page.end_line();
  }
  write_findings(page, report.findings, length);
  for (const auto& trend : report.trends) {
    page.add("TREND     ", Style::kYellow).line("JVM {}: {}", or_dash(trend.pid), trend.summary);
  }
  if (!report.trends.empty()) page.end_line();
  write_jvms(page, report.jvms, length);
  write_coverage(page, Report{.passed = report.passed, .unchecked = report.unchecked}, length);
}

}  // namespace hotscope::report
