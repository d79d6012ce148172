#include "report/flags.hpp"

#include <algorithm>

namespace hotscope::report {
namespace {

int rank(const Flag& flag) {
  if (flag.origin == FlagOrigin::kDefault) return 2;
  return flag.is_chosen() ? 0 : 1;
}

}  // namespace

Result<FlagsView> flags_view(const Series& run) {
  const auto seen = TRY(run.latest(&Observation::flags));
  FlagsView view{.jvm = run.jvm, .flags = seen->flags, .complete = seen->complete};
  std::sort(view.flags.begin(), view.flags.end(),
            [](const Flag& a, const Flag& b) { return rank(a) != rank(b) ? rank(a) < rank(b) : a.name < b.name; });
  return view;
}

void write(Page& page, const FlagsView& view) {
  std::vector<Row> rows;
  for (const auto& flag : view.flags) rows.push_back({flag.name, std::string(name_of(flag.origin)), flag.value});
  page.table({{"FLAG"}, {"ORIGIN"}, {"VALUE"}}, rows);
  if (!view.complete) page.line("The source names only these flags.");
}

}  // namespace hotscope::report
