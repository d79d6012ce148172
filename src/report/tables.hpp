#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/observation.hpp"
#include "model/tables.hpp"
#include "report/page.hpp"

namespace hotscope::report {

struct TableView {
  std::string name;
  std::optional<Count> buckets;
  std::optional<Count> entries;
  std::optional<Count> live_entries;
  std::optional<Count> dead_entries;
  std::optional<double> mean_chain;
  std::optional<Count> longest_chain;
  std::optional<bool> resizes;
  Part<TableFillers> fillers;
  std::string problem;
  HOTSCOPE_FIELDS(name, buckets, entries, live_entries, dead_entries, mean_chain, longest_chain, resizes, fillers,
                  problem)
};

struct TablesView {
  Jvm jvm;
  std::vector<TableView> tables;
  HOTSCOPE_FIELDS(jvm, tables)
};

Result<TablesView> tables_view(const Series& run);
void write(Page& page, const TablesView& view);

}  // namespace hotscope::report
