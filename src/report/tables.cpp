#include "report/tables.hpp"

namespace hotscope::report {
namespace {

void write_fillers(Page& page, const TableView& table) {
  std::vector<Row> classes;
  for (const auto& filler : table.fillers->classes)
    classes.push_back({to_text(filler.entries), to_text(filler.methods), filler.name});
  std::vector<Row> methods;
  for (const auto& filler : table.fillers->methods)
    methods.push_back({to_text(filler.entries), with_parameters(filler.method)});
  if (methods.empty()) return;
  page.end_line();
  page.line("What fills the {}:", table.name);
  page.table({{"ENTRIES", true}, {"METHODS", true}, {"CLASS"}}, classes);
  page.end_line();
  page.table({{"ENTRIES", true}, {"METHOD"}}, methods);
}

}  // namespace

Result<TablesView> tables_view(const Series& run) {
  TablesView view{.jvm = run.jvm};
  for (const auto& table : TRY(run.latest(&Observation::tables))->tables) {
    auto& shown = view.tables.emplace_back(TableView{.name = table.name,
                                                     .buckets = table.buckets,
                                                     .entries = table.entries,
                                                     .dead_entries = table.dead_entries,
                                                     .mean_chain = table.mean_chain(),
                                                     .longest_chain = table.longest_chain,
                                                     .resizes = table.resizes,
                                                     .fillers = table.fillers,
                                                     .problem = table.problem});
    if (table.entries && table.dead_entries) shown.live_entries = *table.entries - *table.dead_entries;
  }
  return view;
}

void write(Page& page, const TablesView& view) {
  std::vector<Row> rows;
  for (const auto& table : view.tables) {
    rows.push_back({table.name, or_dash(table.buckets), or_dash(table.entries), or_dash(table.live_entries),
                    or_dash(table.dead_entries), table.mean_chain ? fmt::format("{:.2f}", *table.mean_chain) : "-",
                    or_dash(table.longest_chain),
                    !table.resizes   ? "-"
                    : *table.resizes ? "yes"
                                     : "no"});
  }
  page.table({{"TABLE"},
              {"BUCKETS", true},
              {"ENTRIES", true},
              {"LIVE", true},
              {"DEAD", true},
              {"MEAN CHAIN", true},
              {"LONGEST", true},
              {"GROWS"}},
             rows);
  for (const auto& table : view.tables) {
    if (!table.problem.empty()) page.item("Unchecked", table.name + ": " + table.problem);
    if (!table.fillers.reason().empty())
      page.item("Unchecked", fmt::format("what fills the {}: {}", table.name, table.fillers.reason()));
  }
  for (const auto& table : view.tables) {
    if (table.fillers) write_fillers(page, table);
  }
}

}  // namespace hotscope::report
