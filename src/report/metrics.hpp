// Prometheus's text format, version 0.0.4.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/history.hpp"

namespace hotscope::report {

struct JvmMetrics {
  Jvm jvm;
  Sample sample;
  std::map<std::string, Severity> findings;    // By rule.
  std::optional<std::size_t> unchecked_rules;  // From the first look on.
  std::vector<Trend> trends;
};

struct Metrics {
  std::vector<JvmMetrics> jvms;
  std::map<std::string, std::int64_t> findings_begun;  // By rule, on JVMs that have gone too.
  std::int64_t unreadable_jvms = 0;
  std::int64_t failed_writes = 0;
  Millis updated_at;
};

std::string to_prometheus(const Metrics& metrics);

}  // namespace hotscope::report
