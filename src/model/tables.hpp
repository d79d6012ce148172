#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/units.hpp"
#include "model/method.hpp"
#include "model/part.hpp"
#include "model/reflect.hpp"

namespace hotscope {

/// The entries of the ResolvedMethodTable that stand for one method.
struct TableFiller {
  MethodId method;
  Count entries;
  HOTSCOPE_FIELDS(method, entries)
};

struct FillerClass {
  std::string name;
  Count methods;
  Count entries;
  HOTSCOPE_FIELDS(name, methods, entries)
};

/// Both lists have the most entries first.
struct TableFillers {
  std::vector<TableFiller> methods;
  std::vector<FillerClass> classes;
  HOTSCOPE_FIELDS(methods, classes)
};

constexpr std::string_view kResolvedMethodTable = "ResolvedMethodTable";
constexpr std::string_view kStringTable = "StringTable";
constexpr std::string_view kSymbolTable = "SymbolTable";

/// The chains are known only where the table was walked; the VM's own counters give the rest.
struct Table {
  std::string name;
  std::optional<Count> buckets;
  std::optional<Count> entries;  // Live and dead.
  std::optional<Count> dead_entries;
  std::optional<Count> longest_chain;
  std::optional<bool> resizes;
  Part<TableFillers> fillers;
  std::string problem;  // Why figures are missing.
  HOTSCOPE_FIELDS(name, buckets, entries, dead_entries, longest_chain, resizes, fillers, problem)

  [[nodiscard]] std::optional<double> mean_chain() const {
    return entries && buckets > Count{0} ? std::optional(*entries / *buckets) : std::nullopt;
  }
};

struct Tables {
  std::vector<Table> tables;
  HOTSCOPE_FIELDS(tables)
};

}  // namespace hotscope
