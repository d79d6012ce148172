#include "report/comparison.hpp"

#include <set>

#include "report/diagnosis.hpp"

namespace hotscope::report {

void write(Page& page, const Comparison& comparison) {
  const auto& outliers = comparison.outliers;
  if (outliers.empty()) {
    page.add(fmt::format("None of the {} JVMs differs from the rest.", comparison.compared), Style::kGreen).end_line();
  } else {
    page.heading(fmt::format("{} of {} JVMs {} from the rest.", outliers.size(), comparison.compared,
                             outliers.size() == 1 ? "differs" : "differ"));
  }
  page.end_line();
  for (const auto& outlier : outliers) {
    page.add(outlier.target, Style::kBold).add("  ").add(describe(outlier.jvm), Style::kDim).end_line();
    for (const auto& reason : outlier.reasons) page.line("  {}", reason);
    page.end_line();
  }
  std::set<std::string> told;
  for (const auto& outlier : outliers) {
    for (const auto& finding : outlier.findings) {
      if (!told.insert(finding.rule).second) continue;
      page.line("On {}:", outlier.target);
      write(page, finding);
    }
  }
  for (const auto& shared : comparison.shared_findings) {
    page.add(fmt::format("{} on {} of {}", shared.rule, shared.jvms, comparison.compared), Style::kYellow);
    page.line(", such as: {}", shared.summary);
  }
  for (const auto& gap : comparison.not_compared) page.line("Not compared: {}.", gap);
  for (const auto& [target, reason] : comparison.unread) {
    page.add(fmt::format("Not read: {}: {}", target, reason), Style::kYellow).end_line();
  }
}

}  // namespace hotscope::report
