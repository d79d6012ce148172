#include "report/jvm_list.hpp"

namespace hotscope::report {

JvmList jvm_list(const std::vector<Jvm>& jvms, Millis now) {
  JvmList list;
  for (const auto& jvm : jvms)
    list.jvms.push_back({jvm, jvm.started_at ? std::optional(now - *jvm.started_at) : std::nullopt});
  return list;
}

void write(Page& page, const JvmList& list) {
  if (list.jvms.empty()) {
    page.line("No JVM runs here. `hotscope --help` shows what else it can read.");
    return;
  }
  const auto cell = [](const std::string& text) { return text.empty() ? "-" : text; };
  std::vector<Row> rows;
  for (const auto& [jvm, uptime] : list.jvms) {
    rows.push_back(
        {or_dash(jvm.pid), cell(jvm.user), cell(jvm.version), or_dash(uptime), cell(jvm.container), cell(jvm.main)});
  }
  page.table({{"PID", true}, {"USER"}, {"JDK"}, {"UPTIME", true}, {"CONTAINER"}, {"MAIN"}}, rows);
}

}  // namespace hotscope::report
