// What sets some JVMs apart from their peers.
#pragma once

#include <string>
#include <vector>

#include "model/finding.hpp"

namespace hotscope {

struct Outlier {
  std::string target;  // As given on the command line.
  Jvm jvm;
  std::vector<std::string> reasons;
  std::vector<Finding> findings;  // Those that are among the reasons.
  HOTSCOPE_FIELDS(target, jvm, reasons, findings)
};

struct SharedFinding {
  std::string rule;
  std::string summary;  // On one of the JVMs.
  Count jvms;
  HOTSCOPE_FIELDS(rule, summary, jvms)
};

struct UnreadTarget {
  std::string target;
  std::string reason;
  HOTSCOPE_FIELDS(target, reason)
};

struct Comparison {
  Count compared;
  std::vector<Outlier> outliers;
  std::vector<SharedFinding> shared_findings;  // Faults that most of the JVMs have.
  std::vector<std::string> not_compared;       // What some of the targets do not show.
  std::vector<UnreadTarget> unread;
  HOTSCOPE_FIELDS(compared, outliers, shared_findings, not_compared, unread)

  bool has_fault = false;
};

}  // namespace hotscope
