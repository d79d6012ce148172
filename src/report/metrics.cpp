#include "report/metrics.hpp"

#include <utility>

namespace hotscope::report {
namespace {

constexpr std::size_t kLongestLabel = 120;

using Labels = std::vector<std::pair<std::string_view, std::string>>;

class Exposition {
 public:
  /// Begins a metric. It is left out if it gets no value.
  void family(std::string_view name, std::string_view help) {
    name_ = fmt::format("hotscope_{}", name);
    header_ =
        fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name_, help, name.ends_with("_total") ? "counter" : "gauge");
  }

  template <class Number>
  void value(const Labels& labels, Number number) {
    text_.append(std::exchange(header_, {})).append(name_);
    char separator = '{';
    for (const auto& [name, value] : labels) {
      text_.append(1, std::exchange(separator, ',')).append(name).append("=\"");
      // printable() leaves valid UTF-8 without a line break, also where the cut splits a character.
      for (const char c : printable(value.substr(0, kLongestLabel))) {
        if (c == '"' || c == '\\') text_ += '\\';
        text_ += c;
      }
      text_ += '"';
    }
    text_ += fmt::format("{} {}\n", labels.empty() ? "" : "}", number);
  }

  std::string take() && { return std::move(text_); }

 private:
  std::string name_;
  std::string header_;
  std::string text_;
};

Labels::value_type pid_of(const JvmMetrics& one) { return {"pid", fmt::format("{}", one.jvm.pid.value_or(Pid{}))}; }

void add_jvms(const std::vector<JvmMetrics>& jvms, Exposition& out) {
  out.family("jvm_info", "Always 1. Join on pid for the main class or jar, the JDK and the container.");
  for (const auto& one : jvms) {
    out.value({pid_of(one), {"main", one.jvm.main}, {"version", one.jvm.version}, {"jvm_container", one.jvm.container}},
              1);
  }
  out.family("jvm_start_time_seconds", "When the JVM started, since 1970.");
  for (const auto& one : jvms) {
    if (one.jvm.started_at) out.value({pid_of(one)}, seconds(*one.jvm.started_at));
  }
}

void add_findings(const Metrics& metrics, Exposition& out) {
  out.family("finding", "1 while a finding holds.");
  for (const auto& one : metrics.jvms) {
    for (const auto& entry : one.findings) out.value({{"rule", entry.first}, pid_of(one)}, 1);
  }
  out.family("finding_severity", "1 while a finding is a warning, 2 while it is critical.");
  for (const auto& one : metrics.jvms) {
    for (const auto& [rule, level] : one.findings) out.value({{"rule", rule}, pid_of(one)}, static_cast<int>(level));
  }
  out.family("findings_begun_total", "Findings that have begun, also those that ended between two scrapes.");
  for (const auto& [rule, count] : metrics.findings_begun) out.value({{"rule", rule}}, count);
  out.family("unchecked_rules", "How many rules could not run at the last look.");
  for (const auto& one : metrics.jvms) {
    if (one.unchecked_rules) out.value({pid_of(one)}, *one.unchecked_rules);
  }
  out.family("trend_growth_per_second", "The pace of a measure that grows steadily, in its own unit.");
  for (const auto& one : metrics.jvms) {
    for (const auto& trend : one.trends) out.value({{"measure", trend.measure}, pid_of(one)}, trend.per_day / 86'400);
  }
}

void add_measure(const Measure& measure, const std::vector<JvmMetrics>& jvms, Exposition& out) {
  out.family(measure.name, fmt::format("The JVM's {}.", title_of(fmt::format("{}/{}", measure.name, measure.label))));
  for (const auto& one : jvms) {
    for (const auto& [key, value] : one.sample.values) {
      if (before(key, "/") != measure.name) continue;
      Labels labels{pid_of(one)};
      if (!measure.label.empty()) labels.emplace_back(measure.label, after(key, "/"));
      out.value(labels, value);
    }
  }
}

}  // namespace

std::string to_prometheus(const Metrics& metrics) {
  Exposition out;
  out.family("jvms", "The JVMs that are being watched.");
  out.value({}, metrics.jvms.size());
  out.family("unreadable_jvms", "The JVMs that are there but cannot be read.");
  out.value({}, metrics.unreadable_jvms);
  out.family("history_write_failures_total", "Writes to the history that failed.");
  out.value({}, metrics.failed_writes);
  out.family("last_update_timestamp_seconds", "When these values were gathered, since 1970.");
  out.value({}, seconds(metrics.updated_at));
  add_jvms(metrics.jvms, out);
  add_findings(metrics, out);
  for (const auto& measure : all_measures()) add_measure(measure, metrics.jvms, out);
  return std::move(out).take();
}

}  // namespace hotscope::report
