#include "model/finding.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace hotscope {

std::vector<std::string> Remedy::lines_to_paste() const {
  std::vector<std::string> quoted;
  quoted.reserve(jvm_flags.size());
  for (const auto& flag : jvm_flags) quoted.push_back(shell_quote(flag));
  auto lines = commands;
  if (!quoted.empty()) lines.insert(lines.begin(), join(quoted, " "));
  return lines;
}

bool Report::shows_fault(std::string_view rule) const {
  return std::any_of(findings.begin(), findings.end(), [&](const Finding& one) {
    const bool explains = std::find(one.explains.begin(), one.explains.end(), rule) != one.explains.end();
    return explains || (one.rule == rule && one.severity != Severity::kInfo);
  });
}

}  // namespace hotscope
