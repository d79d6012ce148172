#include "report/inspection.hpp"

#include <algorithm>

namespace hotscope::report {

void write(Page& page, const InspectionsView& view) {
  using Line = Inspection::Line;
  constexpr std::array<std::pair<std::string_view, std::string Line::*>, 5> kColumns{{{"AT", &Line::place},
                                                                                      {"NAME", &Line::name},
                                                                                      {"TYPE", &Line::type},
                                                                                      {"VALUE", &Line::value},
                                                                                      {"IS", &Line::meaning}}};
  for (const auto& result : view.results) {
    if (!result.summary.empty()) page.line("{}", result.summary);
    std::vector<Column> columns;
    std::vector<Row> rows(result.lines.size());
    for (const auto& column : kColumns) {
      const auto filled = [&](const Line& line) { return !(line.*column.second).empty(); };
      if (std::none_of(result.lines.begin(), result.lines.end(), filled)) continue;
      columns.push_back({column.first});
      for (std::size_t i = 0; i < rows.size(); ++i) rows[i].push_back(result.lines[i].*column.second);
    }
    if (!rows.empty()) page.table(columns, rows, "  ");
  }
}

}  // namespace hotscope::report
