#include "model/flags.hpp"

#include <algorithm>

namespace hotscope {

Flag text_flag(std::string name, std::string_view value, FlagOrigin origin) {
  // These name methods, intrinsics or modes of the VM, and nothing of the application's data.
  constexpr std::array kHarmless{"CompileCommand",         "CompileOnly",      "CompilationMode",
                                 "NativeMemoryTracking",   "DisableIntrinsic", "ControlIntrinsic",
                                 "ShenandoahGCHeuristics", "ShenandoahGCMode"};
  const bool shown = value.empty() || std::find(kHarmless.begin(), kHarmless.end(), name) != kHarmless.end();
  return {.name = std::move(name), .value = std::string(shown ? value : "(withheld)"), .origin = origin};
}

const Flag* Flags::find(std::string_view name) const {
  const auto found = std::find_if(flags.begin(), flags.end(), [&](const Flag& flag) { return flag.name == name; });
  return found == flags.end() ? nullptr : &*found;
}

std::optional<bool> Flags::boolean(std::string_view name) const {
  const auto* flag = find(name);
  if (flag == nullptr) return std::nullopt;
  return flag->value == "true";
}

std::optional<std::int64_t> Flags::integer(std::string_view name) const {
  const auto* flag = find(name);
  return flag == nullptr ? std::nullopt : parse_number<std::int64_t>(flag->value);
}

std::optional<std::string_view> Flags::collector() const {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 7> kCollectors{{
      {"UseG1GC", "G1"},
      {"UseParallelGC", "Parallel"},
      {"UseConcMarkSweepGC", "CMS"},
      {"UseZGC", "ZGC"},
      {"UseShenandoahGC", "Shenandoah"},
      {"UseEpsilonGC", "Epsilon"},
      {"UseSerialGC", "Serial"},
  }};
  for (const auto& [flag, name] : kCollectors) {
    if (boolean(flag) == true) return name;
  }
  // JDK 8 sets no flag when it falls back on the serial collector.
  if (complete) return "Serial";
  return std::nullopt;
}

}  // namespace hotscope
