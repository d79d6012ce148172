#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/units.hpp"
#include "model/method.hpp"
#include "model/part.hpp"

namespace hotscope {

struct Table {
  std::string name;  // "ResolvedMethodTable", "StringTable", "SymbolTable"
  std::optional<Count> buckets;
  std::optional<Count> entries;  // Live and dead.
  std::optional<Count> dead_entries;
  std::optional<Count> longest_chain;
  HOTSCOPE_FIELDS(name, buckets, entries, dead_entries, longest_chain)
};

struct Tables {
  std::vector<Table> tables;
  HOTSCOPE_FIELDS(tables)
};

}  // namespace hotscope
