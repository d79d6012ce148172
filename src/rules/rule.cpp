#include "rules/rule.hpp"

#include <algorithm>

namespace hotscope::rules {

Verdict judge_each(std::span<const Series> runs, Verdict (*judge)(const Series&)) {
  Verdict verdict = fail(Fault::kUnavailable, "nothing about a JVM was read");
  for (const auto& run : runs) {
    auto next = judge(run);
    if (!verdict) {
      verdict = std::move(next);
    } else if (next) {
      for (auto& earlier : *verdict) {
        const auto same = [&](const Finding& later) {
          return later.culprits.empty() || earlier.culprits.empty() ||
                 later.culprits.front().name == earlier.culprits.front().name;
        };
        if (std::none_of(next->begin(), next->end(), same)) next->push_back(std::move(earlier));
      }
      verdict = std::move(next);
    }
  }
  return verdict;
}

}  // namespace hotscope::rules
