#include "model/loaders.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "hotspot/class_graph.hpp"
#include "hotspot/loader_metaspace.hpp"
#include "hotspot/methods.hpp"
#include "hotspot/perf_data.hpp"
#include "hotspot/reader.hpp"

namespace hotscope::hotspot::readers {
namespace {

// The VM has no counter of loaders. At Depth::kCounters they are counted only if a walk this short finds them all.
constexpr std::size_t kShortWalk = 1'000;
// A diagnosis looks into a group only from this many loaders on.
constexpr Count kManyLoaders{50};
constexpr std::size_t kMostRepeated = 5;
constexpr int kAttempts = 3;

Status read_counters(Vm& vm, Loaders& loaders) {
  const auto& counters = *TRY(vm.current<PerfData>());
  const Count unloaded{TRY(counters.number("java.cls.unloadedClasses")) +
                       TRY(counters.number("java.cls.sharedUnloadedClasses"))};
  const Count loaded{TRY(counters.number("java.cls.loadedClasses")) +
                     TRY(counters.number("java.cls.sharedLoadedClasses"))};
  loaders.loaded_classes = loaded - unloaded;
  loaders.unloaded_classes = unloaded;
  return {};
}

std::optional<Count> count_if_few(Vm& vm) {
  Count total;
  std::size_t seen = 0;
  const auto walked = for_each_loader_data(vm, [&](const LoaderData& data, Window& /*window*/) {
    total += Count{data.is_hidden ? 0 : 1};
    return ++seen <= kShortWalk;
  });
  return walked && seen <= kShortWalk ? std::optional(total) : std::nullopt;
}

/// "Script_17" and "Job$$Lambda$4/0x7f00" as "Script_N" and "Job$$Lambda$N". An anonymous class, "Job$4", stays.
std::string without_serial_numbers(std::string_view name) {
  name = before(name, "/");
  const auto simple = name.rfind('.') + 1;
  std::string pattern(name.substr(0, simple));
  for (auto rest = name.substr(simple); !rest.empty();) {
    const auto digits = std::min(rest.find_first_not_of("0123456789"), rest.size());
    const bool serial = digits > 0 && (!pattern.ends_with('$') || pattern.ends_with("$Lambda$"));
    const auto taken = rest.substr(0, std::max<std::size_t>(digits, 1));
    pattern += serial ? "N" : taken;
    rest.remove_prefix(taken.size());
  }
  return pattern;
}

struct NameUse {
  Count classes;
  Count known_hidden;
};
using NameUses = std::unordered_map<Address, NameUse>;  // By Symbol.

/// Counts the hidden classes too: one that is unloaded only with its loader shows by its name alone.
void read_names_of(Vm& vm, const NameUses& uses, LoaderGroup& group) {
  std::vector<std::pair<Address, NameUse>> symbols(uses.begin(), uses.end());
  std::sort(symbols.begin(), symbols.end(), [](const auto& a, const auto& b) { return a.first < b.first; });
  std::unordered_map<std::string, RepeatedClass> by_pattern;
  for (const auto& [symbol, use] : symbols) {
    const auto name = read_symbol(vm, symbol).map(external_class_name).value_or("");
    *group.hidden_classes += contains(name, "/") ? use.classes : use.known_hidden;
    if (name.empty()) continue;
    // A name keeps its numbers where they tell no classes apart.
    const auto [entry, is_new] = by_pattern.try_emplace(without_serial_numbers(name));
    entry->second = {is_new ? name : entry->first, entry->second.count + use.classes};
  }
  auto& repeated = group.repeated_classes;
  for (auto& [pattern, entry] : by_pattern) {
    if (entry.count > Count{1}) repeated.push_back(std::move(entry));
  }
  std::sort(repeated.begin(), repeated.end(),
            [](const auto& a, const auto& b) { return std::tie(b.count, a.name) < std::tie(a.count, b.name); });
  repeated.resize(std::min(repeated.size(), kMostRepeated));
}

struct Census {
  std::vector<LoaderGroup> groups;
  std::vector<LoaderData> data;
  std::vector<std::size_t> group_of;  // For each of `data`, like the next.
  std::vector<SpaceHeads> spaces;
  bool spaces_read = true;
};

Result<Census> group_loaders(Vm& vm) {
  Census census;
  const auto& metaspace = *TRY(vm.layout<MetaspaceLayout>());
  TRY(for_each_loader_data(vm, [&](const LoaderData& data, Window& window) {
    const auto heads = read_space_heads(window, metaspace, data.metaspace);
    census.data.push_back(data);
    census.spaces.push_back(heads.value_or(SpaceHeads{}));
    census.spaces_read = census.spaces_read && heads;
    return true;
  }));
  std::unordered_map<Address, std::size_t> by_class;
  std::map<std::string, std::size_t> by_name;  // A loader's class may itself be loaded many times.
  for (const auto& data : census.data) {
    auto group = by_class.find(data.loader_class);
    if (group == by_class.end()) {
      const auto name = data.loader_class ? TRY(read_class_name(vm, data.loader_class)) : std::string(kBootLoader);
      const auto [named, is_new] = by_name.try_emplace(name, census.groups.size());
      if (is_new) census.groups.push_back({.loader_class = name});
      group = by_class.emplace(data.loader_class, named->second).first;
    }
    census.group_of.push_back(group->second);
    census.groups[group->second].loaders += Count{data.is_hidden ? 0 : 1};
  }
  return census;
}

void keep_large_groups(Census& census) {
  std::size_t kept = 0;
  for (std::size_t i = 0; i < census.data.size(); ++i) {
    if (census.groups[census.group_of[i]].loaders < kManyLoaders) continue;
    census.data[kept] = census.data[i];
    census.spaces[kept] = census.spaces[i];
    census.group_of[kept++] = census.group_of[i];
  }
  census.data.resize(kept);
  census.spaces.resize(kept);
  census.group_of.resize(kept);
}

Status look_into_groups(Vm& vm, Census& census) {
  for (const auto group : census.group_of) census.groups[group].classes = census.groups[group].hidden_classes = Count{};
  std::vector<NameUses> names(census.groups.size());
  TRY(for_each_class(vm, census.data, [&](const LoadedClass& loaded, std::size_t data) {
    *census.groups[census.group_of[data]].classes += Count{1};
    if (loaded.is_array) return;
    auto& use = names[census.group_of[data]][loaded.name];
    use.classes += Count{1};
    use.known_hidden += Count{census.data[data].is_hidden ? 1 : 0};
  }));
  for (std::size_t i = 0; i < names.size(); ++i) read_names_of(vm, names[i], census.groups[i]);

  if (!census.spaces_read) return {};
  const auto sizes = metaspace_of(vm, census.spaces).value_or(std::vector<ByteCount>{});
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    auto& sum = census.groups[census.group_of[i]].metaspace;
    sum = sum.value_or(ByteCount{}) + sizes[i];
  }
  return {};
}

Result<std::vector<LoaderGroup>> read_groups(Vm& vm, Depth depth) {
  auto census = TRY(group_loaders(vm));
  if (depth != Depth::kDetail) keep_large_groups(census);
  if (!census.data.empty()) TRY(look_into_groups(vm, census));
  std::sort(census.groups.begin(), census.groups.end(), [](const LoaderGroup& a, const LoaderGroup& b) {
    return std::tie(b.loaders, b.classes, a.loader_class) < std::tie(a.loaders, a.classes, b.loader_class);
  });
  return std::move(census.groups);
}

Result<Loaders> read_loaders(Vm& vm, Depth depth) {
  Loaders loaders;
  const auto counted = read_counters(vm, loaders);
  if (depth == Depth::kCounters) {
    loaders.total = count_if_few(vm);
    if (!loaders.total) TRY(counted);
    return loaders;
  }
  auto groups = read_groups(vm, depth);
  for (int attempt = 1; !groups && vm.target().is_live() && attempt < kAttempts; ++attempt) {
    vm.memory().forget();
    groups = read_groups(vm, depth);
  }
  if (!groups && !counted) return tl::unexpected(groups.error());
  loaders.groups = std::move(groups);
  if (!loaders.groups) return loaders;
  for (const auto& group : *loaders.groups) loaders.total = loaders.total.value_or(Count{}) + group.loaders;
  return loaders;
}

}  // namespace

extern const Reader loaders{Subject::kLoaders, [](const Reading& reading) {
                              reading.observation.loaders = read_loaders(reading.vm, reading.request.depth);
                            }};

}  // namespace hotscope::hotspot::readers
