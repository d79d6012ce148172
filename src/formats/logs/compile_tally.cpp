#include "formats/logs/compile_tally.hpp"

#include <algorithm>

#include "formats/logs/keep_greatest.hpp"

namespace hotscope::formats {
namespace {

constexpr std::size_t kLongestKept = 10;
constexpr std::size_t kRowsKept = 100;
constexpr std::size_t kMostMethodText = 16 << 20;
constexpr std::size_t kMostInlined = 2'000'000;
constexpr std::size_t kMostCopiesInOneCompile = 5'000;
constexpr std::size_t kMostSites = 50'000;
constexpr std::size_t kMostTrapKinds = 500;  // A JDK has about 35 reasons and 5 actions.
constexpr std::size_t kLongestWord = 64;

}  // namespace

bool is_among_longest(const std::vector<FinishedCompile>& longest, Millis took) {
  return longest.size() < kLongestKept || took > *longest.back().task.age;
}

void keep_if_long(std::vector<FinishedCompile>& longest, const FinishedCompile& compile) {
  keep_greatest(longest, kLongestKept, compile, [](const FinishedCompile& each) { return *each.task.age; });
}

MethodTable::Index MethodTable::index_of(const MethodId& method) {
  if (method.name.empty()) return kUnknown;
  auto key = method.name + method.signature;
  if (const auto known = indexes_.find(key); known != indexes_.end()) return known->second;
  if (methods_.size() > kMostCompiles || text_size_ > kMostMethodText) return kUnknown;
  text_size_ += key.size();
  methods_.push_back(method);
  return indexes_[std::move(key)] = static_cast<Index>(methods_.size() - 1);
}

void DeoptTally::set_compiled(std::int64_t compile_id, MethodTable::Index method) {
  if (compiled_.size() < kMostCompiles) compiled_[compile_id] = method;
}

MethodTable::Index DeoptTally::compiled(std::int64_t compile_id) const {
  const auto found = compiled_.find(compile_id);
  return found == compiled_.end() ? MethodTable::kUnknown : found->second;
}

void DeoptTally::add_inlined(std::int64_t compile_id, MethodTable::Index method) {
  if (method == MethodTable::kUnknown || inlined_size_ >= kMostInlined || inlined_.size() >= kMostCompiles) return;
  auto& copies = inlined_[compile_id];
  if (copies.size() >= kMostCopiesInOneCompile) return;
  copies.push_back(method);
  ++inlined_size_;
}

void DeoptTally::add_traps(const Site& site, const Occurrences& traps) {
  if (site.reason.size() > kLongestWord || site.action.size() > kLongestWord) return;
  std::pair kind(site.reason, site.action);
  if (traps_.size() < kMostTrapKinds || traps_.contains(kind)) traps_[std::move(kind)] += traps.count;
  // Most sites trap once. Dropping the rarer half keeps room for a storm that starts late.
  if (sites_.size() >= kMostSites) {
    std::vector<Count> counts;
    for (const auto& entry : sites_) counts.push_back(entry.second.count);
    const auto median = counts.begin() + std::ssize(counts) / 2;
    std::nth_element(counts.begin(), median, counts.end());
    std::erase_if(sites_, [&](const auto& entry) { return entry.second.count <= *median; });
  }
  sites_[site].add(traps);
}

void DeoptTally::add_decompile(MethodTable::Index method, std::optional<Millis> time) {
  if (method != MethodTable::kUnknown) decompiles_[{method, false}].add(time);
}

void DeoptTally::add_decompile_by_trap(MethodTable::Index trapping, std::optional<Millis> time) {
  if (trapping != MethodTable::kUnknown) decompiles_[{trapping, true}].add(time);
}

bool DeoptTally::has_trapped(std::int64_t compile_id) const {
  const auto found = sites_.lower_bound({.compile_id = compile_id});
  return found != sites_.end() && found->first.compile_id == compile_id;
}

std::vector<Decompiles> DeoptTally::decompiles() const {
  std::vector<Decompiles> most;
  for (const auto& [key, times] : decompiles_) {
    keep_greatest(most, kRowsKept,
                  {.method = methods_[key.first],
                   .count = times.count,
                   .first = times.first,
                   .last = times.last,
                   .by_trap_site = key.second},
                  [](const Decompiles& each) { return each.count; });
  }
  return most;
}

/// A site is one row however often its code was replaced. The busiest copy says what was inlined.
std::vector<TrapSite> DeoptTally::sites() const {
  struct Row {
    Occurrences traps;
    std::pair<Count, std::int64_t> busiest_compile;
  };
  std::map<std::pair<MethodTable::Index, Site>, Row> rows;
  for (const auto& [site, traps] : sites_) {
    auto place = site;
    place.compile_id = 0;
    auto& row = rows[{compiled(site.compile_id), place}];
    row.traps.add(traps);
    row.busiest_compile = std::max(row.busiest_compile, {traps.count, site.compile_id});
  }
  std::vector<const decltype(rows)::value_type*> busiest;
  for (const auto& row : rows) {
    keep_greatest(busiest, kRowsKept, &row, [](const auto* each) { return each->second.traps.count; });
  }
  std::vector<TrapSite> result;
  for (const auto* entry : busiest) {
    const auto& [owner, site] = entry->first;
    const auto& [traps, compile] = entry->second;
    result.push_back({.method = methods_[site.method],
                      .compiled = methods_[owner],
                      .bci = site.bci,
                      .line = site.line,
                      .reason = site.reason,
                      .action = site.action,
                      .count = traps.count,
                      .first = traps.first,
                      .last = traps.last});
    const auto copies = inlined_.find(compile.second);
    if (copies == inlined_.end() || result.size() > kLongestKept) continue;
    for (const auto method : copies->second) result.back().inlined.push_back(methods_[method]);
  }
  return result;
}

Deopts DeoptTally::result(std::optional<Millis> span) const {
  std::vector<TrapCount> traps;
  for (const auto& [kind, count] : traps_) traps.push_back({kind.first, kind.second, count});
  std::stable_sort(traps.begin(), traps.end(), [](const auto& a, const auto& b) { return a.count > b.count; });
  return {.traps = std::move(traps), .span = span, .sites = sites(), .decompiles = decompiles()};
}

}  // namespace hotscope::formats
