#include "rules/rule.hpp"

#include <algorithm>

namespace hotscope::rules {
namespace {

/// Of two findings of one rule. Crashes have a kind, and need not have a culprit.
bool is_same_fault(const Finding& a, const Finding& b) {
  const auto kind = [](const Finding& one) {
    const auto found = one.evidence.figures.find("kind");
    return found == one.evidence.figures.end() ? Facts::mapped_type() : found->second;
  };
  if (kind(a) != kind(b)) return false;
  if (a.culprits.empty() || b.culprits.empty()) return true;
  return a.culprits.front().name == b.culprits.front().name;
}

}  // namespace

Verdict judge_each(std::span<const Series> runs, Verdict (*judge)(const Series&)) {
  Verdict verdict = fail(Fault::kUnavailable, "nothing about a JVM was read");
  for (const auto& run : runs) {
    auto next = judge(run);
    if (!verdict) {
      verdict = std::move(next);
    } else if (next) {
      for (auto& earlier : *verdict) {
        const auto same = [&](const Finding& later) { return is_same_fault(earlier, later); };
        if (std::none_of(next->begin(), next->end(), same)) next->push_back(std::move(earlier));
      }
      verdict = std::move(next);
    }
  }
  return verdict;
}

}  // namespace hotscope::rules
