// Compiled code drops to the interpreter again and again, and no recompile puts an end to it.
#include <algorithm>
#include <cmath>

#include "model/flags.hpp"
#include "model/trap_rates.hpp"
#include "rules/compile_command.hpp"
#include "rules/known_bugs.hpp"
#include "rules/rule.hpp"

namespace hotscope::rules::faults {
namespace {

// Healthy JVMs trap in bursts while they warm up, but those traps recompile the method and stop.
constexpr PerSecond kStormRate{1'000};
constexpr Count kStormTraps{2'000};
// Any other action gives up on the code after at most 100 traps, so it takes a loop in the VM to keep this up.
constexpr double kHealingFactor = 10;
// A trap costs 2 to 11 microseconds, so this rate burns a tenth of a core or more.
constexpr PerSecond kCriticalRate{20'000};
// One look has only the VM's last few traps to go by. They must be this fresh to speak for the present.
constexpr Millis kFresh = 1_s;

// C2 stops healing at half of PerMethodRecompilationCutoff, plus one.
constexpr std::int64_t kDefaultRecompilationCutoff = 400;
// A healthy method is decompiled a few times in its life. Inlined ten times, one with this many reaches the cutoff.
constexpr Count kSuspectDecompiles{20};

constexpr std::string_view kNoAction = "none";
constexpr std::string_view kNoCutoff = "-XX:PerMethodRecompilationCutoff=-1";

struct Storm {
  TrapRate kind;
  PerSecond rate;
  std::string basis;  // What the rate was measured on.
  std::optional<TrapSite> site;
};

struct History {
  Decompiles decompiles;
  std::optional<Count> copies;  // In the trapping code.

  [[nodiscard]] Count sum() const { return {decompiles.count.value * copies.value_or(Count{1}).value}; }
};

std::optional<Count> cutoff_of(const Series& run) {
  const auto flags = run.latest(&Observation::flags);
  const auto value =
      (flags ? (*flags)->integer("PerMethodRecompilationCutoff") : std::nullopt).value_or(kDefaultRecompilationCutoff);
  return value < 0 ? std::nullopt : std::optional(Count{(value / 2) + 1});
}

std::optional<Storm> storm_of(const Series& run, const TrapRates& rates, const TrapRate& kind,
                              const std::vector<TrapSite>& sites) {
  const double factor = kind.action == kNoAction ? 1 : kHealingFactor;
  const auto is_storm = [&](Count traps, std::optional<PerSecond> pace) {
    return traps >= kStormTraps * factor && pace >= kStormRate * factor;
  };
  const auto match = std::find_if(sites.begin(), sites.end(), [&](const TrapSite& site) {
    return site.reason == kind.reason && site.action == kind.action;
  });
  const auto site = match == sites.end() ? std::nullopt : std::optional(*match);
  const auto pace = site ? pace_of(*site) : std::nullopt;

  // A log may be calm for hours before its storm begins.
  if (site && is_storm(site->count, pace)) {
    return Storm{kind, *pace, fmt::format("{} in {}", site->count, *site->last - *site->first), site};
  }
  if (kind.in_window) {
    if (!is_storm(*kind.in_window, kind.traps)) return std::nullopt;
    return Storm{kind, *kind.traps, fmt::format("{} in {}", *kind.in_window, *rates.window), site};
  }
  const auto now = run.observations.back().uptime;
  if (site && is_storm(kind.count, pace) && (!now || *now - *site->last < kFresh)) {
    return Storm{kind, *pace, fmt::format("the pace of the VM's last {}; it has counted {}", site->count, kind.count),
                 site};
  }
  if (sites.empty() && now > 0_ms && is_storm(kind.count, rate(kind.count.value, *now))) {
    return Storm{kind, rate(kind.count.value, *now), fmt::format("{} since the JVM started", kind.count), site};
  }
  return std::nullopt;
}

bool same_method(const MethodId& a, const MethodId& b) {
  return a.name == b.name && (a.signature.empty() || b.signature.empty() || a.signature == b.signature);
}

/// How often `method` is part of the trapping code, where the source can tell.
std::optional<Count> copies_in(const TrapSite& site, const MethodId& method) {
  Count copies{std::count_if(site.inlined.begin(), site.inlined.end(),
                             [&](const MethodId& copy) { return same_method(copy, method); })};
  if (site.callees) {
    for (const auto& callee : *site.callees) {
      if (same_method(callee.method, method)) copies = std::max(copies, callee.calls);
    }
  }
  if (same_method(site.compiled, method) || same_method(site.method, method)) return std::max(copies, Count{1});
  return site.inlined.empty() && !site.callees ? std::nullopt : std::optional(copies);
}

/// Where only the sites of earlier traps are known, those in the trapping method's own class count as its own.
std::optional<History> history_by_traps(const std::vector<Decompiles>& ranking, const TrapSite& site, Count cutoff) {
  Decompiles own{.method = site.compiled.name.empty() ? site.method : site.compiled, .by_trap_site = true};
  for (const auto& method : ranking)
    own.count += method.method.holder() == own.method.holder() ? method.count : Count{};
  if (own.count >= cutoff / 2) return History{own, std::nullopt};
  if (ranking.front().count < kSuspectDecompiles / 2) return std::nullopt;
  return History{ranking.front(), std::nullopt};
}

/// The method that adds most to the sum that C2 judged. Where the code is not seen to hold enough decompiles, the
/// most decompiled method of the JVM stands in, with no count of copies.
std::optional<History> guilty_history(const std::vector<Decompiles>& ranking, const std::optional<TrapSite>& site,
                                      Count cutoff) {
  if (site && !ranking.empty() && ranking.front().by_trap_site) return history_by_traps(ranking, *site, cutoff);
  std::optional<History> best;
  Count sum;
  for (const auto& method : ranking) {
    const History history{method, site ? copies_in(*site, method.method) : std::nullopt};
    if (history.copies <= Count{0}) continue;
    sum += history.sum();
    if (!best || history.sum() > best->sum()) best = history;
  }
  if (best && (sum >= cutoff / 2 || best->decompiles.count >= kSuspectDecompiles)) return best;
  if (ranking.empty() || ranking.front().count < kSuspectDecompiles / 2) return std::nullopt;
  return History{ranking.front(), std::nullopt};
}

std::string place_of(const TrapSite& site) {
  auto text = site.method.name;
  if (site.bci) text += fmt::format(" at bytecode {}", *site.bci);
  if (site.line) text += fmt::format(", line {}", *site.line);
  if (!site.compiled.name.empty() && site.compiled.name != site.method.name)
    text += ", inlined into " + site.compiled.name;
  return text;
}

void describe_storm(const Storm& storm, Finding& finding) {
  auto& [notes, figures, stacks, tree] = finding.evidence;
  notes.push_back(fmt::format("{} traps with reason {} and action {} ({})", storm.rate, storm.kind.reason,
                              storm.kind.action, storm.basis));
  figures = {{"traps_per_s", storm.rate.value}, {"reason", storm.kind.reason}, {"action", storm.kind.action}};
  if (!storm.site) return;
  notes.push_back("in " + place_of(*storm.site));
  figures["method"] = storm.site->method.name;
  if (storm.site->bci) figures["bci"] = std::int64_t{*storm.site->bci};
  if (storm.site->line) figures["line"] = std::int64_t{*storm.site->line};
}

void blame_history(const History& history, bool is_helper, Count cutoff, Finding& finding) {
  const auto& method = history.decompiles.method;
  const auto count = history.decompiles.count;
  finding.evidence.figures["decompiles"] = count.value;
  auto text = fmt::format("{} has been decompiled {}", method.name, counted(count.value, "time"));
  if (history.decompiles.by_trap_site) {
    text = fmt::format(
        "Traps in {} have thrown compiled code away {}. C2 counts that against the method that was compiled, this one "
        "or a caller, and sums the counts of all that it inlines up to a limit of {}.",
        is_helper ? method.name : std::string(method.holder()), counted(count.value, "time"), cutoff);
    finding.collect_next.push_back(
        {.summary = "Names the method that was compiled, as a recording with settings=profile does.",
         .commands = {"hotscope diagnose PID"}});
  } else if (!history.copies) {
    text += ", more than any other method, and is probably inlined into the trapping code.";
  } else if (is_helper) {
    text += fmt::format(
        ", and the trapping code calls it in {}. C2 adds up the count of every inlined copy: {} against a limit of {}.",
        counted(history.copies->value, "place"), history.sum(), cutoff);
    finding.evidence.figures["copies"] = history.copies->value;
  } else {
    text += fmt::format(". C2's limit, for a method with all that it inlines, is {}.", cutoff);
  }
  finding.cause.push_back(std::move(text));
  finding.culprits.push_back(
      method_culprit(method, is_helper ? "the inlined helper whose decompiles C2 counts" : "was decompiled too often"));
}

void explain_no_action(const Series& run, const Storm& storm, Finding& finding) {
  const auto cutoff = cutoff_of(run).value_or(Count{(kDefaultRecompilationCutoff / 2) + 1});
  const auto ranking = decompile_ranking(run);
  const auto history = ranking ? guilty_history(*ranking, storm.site, cutoff) : std::nullopt;
  if (history) {
    const auto& method = history->decompiles.method;
    const auto* root = !storm.site                         ? nullptr
                       : storm.site->compiled.name.empty() ? &storm.site->method
                                                           : &storm.site->compiled;
    const bool is_helper = root != nullptr && !same_method(*root, method);
    blame_history(*history, is_helper, cutoff, finding);
    const auto flag = compile_command("dontinline", {.name = method.name});
    // It cures for certain only if the helper is known to be there, and is not itself past the limit.
    if (is_helper && flag && history->copies && history->decompiles.count < cutoff) {
      finding.remedies.push_back(
          {.summary =
               "Needs a restart. The helper is then called, which costs nanoseconds, and its history stays its own.",
           .jvm_flags = {*flag}});
    }
  } else if (!ranking) {
    finding.collect_next.push_back(
        {.summary = fmt::format("Finds the method whose history is to blame; {}.", ranking.error().message),
         .commands = {"hotscope diagnose PID"}});
  }
  finding.cause.emplace_back(
      "Past that limit C2 still leaves untaken branches out of the code, but marks their traps \"action none\": each "
      "hit drops to the interpreter, and the code is never replaced.");
  if (!history)
    finding.cause.back().replace(
        0, std::string_view("Past that limit").size(),
        fmt::format("Once a method and all that it inlines have been decompiled {} times,", cutoff));
  finding.remedies.push_back({.summary = "Needs a restart. C2 then recompiles however often it has to.",
                              .jvm_flags = {std::string(kNoCutoff)}});
  finding.remedies.push_back({.summary = "A restart alone ends the storm, until the same history builds up again."});
  finding.known_bugs = known_bugs("trap-action-none", run.jvm);
  finding.background.emplace_back(
      "Decompile counts belong to the inlined methods, and outlive their callers. So a new class that inlines them is "
      "sick from its first compile, hosts differ by the traffic they have seen, and a restart cures.");
}

Remedy keep_from_c2(const MethodId& method) {
  if (auto flag = compile_command("exclude", method)) {
    return {.summary = "Needs a restart; this one method then runs interpreted.", .jvm_flags = {std::move(*flag)}};
  }
  return {.summary = "Needs a restart. It turns C2 off, which slows all hot code.",
          .jvm_flags = {"-XX:TieredStopAtLevel=1"}};
}

Finding report_storm(const Series& run, const Storm& storm) {
  Finding finding{
      .severity = storm.rate >= kCriticalRate ? Severity::kCritical : Severity::kWarning,
      .summary = fmt::format("{} deoptimizes {} times a second", storm.site ? storm.site->method.name : "Compiled code",
                             Count{std::llround(storm.rate.value)})};
  describe_storm(storm, finding);
  if (storm.kind.action == kNoAction) {
    explain_no_action(run, storm, finding);
  } else {
    finding.cause.emplace_back(
        "Each of these traps drops to the interpreter and asks for new code, yet the same trap comes again.");
    finding.remedies.push_back(keep_from_c2(storm.site ? storm.site->method : MethodId{}));
  }
  if (storm.site && (finding.culprits.empty() || finding.culprits.front().name != storm.site->method.name)) {
    finding.culprits.push_back(method_culprit(storm.site->method, "traps"));
  }
  return finding;
}

/// How many decompiles `method` gained while the JVM was observed.
Count recent_decompiles(const Series& run, const Decompiles& method) {
  for (const auto& observation : run.observations) {
    if (!observation.deopts || !observation.deopts->decompiles) continue;
    for (const auto& earlier : *observation.deopts->decompiles) {
      if (earlier.method == method.method) return method.count - earlier.count;
    }
  }
  return {};
}

Finding report_recompiling(const Series& run, const Decompiles& method, Count cutoff) {
  const bool past_limit = method.count >= cutoff;
  Finding finding{
      .severity = past_limit ? Severity::kWarning : Severity::kInfo,
      .summary = fmt::format("{} has been compiled and thrown away {} times", method.method.name, method.count),
      .cause = {fmt::format(
          "From {} decompiles, summed over a method and each copy that it inlines, C2 emits traps that never heal. {}",
          cutoff,
          past_limit ? "This method is there on its own."
                     : "A caller that inlines this method often enough is there at once.")},
      .culprits = {method_culprit(method.method, "is recompiled again and again")},
      .evidence = {.figures = {{"decompiles", method.count.value}}}};
  if (method.first && method.last)
    finding.evidence.notes.push_back(fmt::format("from {} to {} after the JVM started", *method.first, *method.last));
  if (cutoff_of(run)) {
    finding.known_bugs = known_bugs("trap-action-none", run.jvm);
    finding.remedies.push_back({.summary = "Needs a restart. C2 then recompiles however often it has to.",
                                .jvm_flags = {std::string(kNoCutoff)}});
  }
  if (past_limit) finding.remedies.push_back(keep_from_c2(method.method));
  finding.collect_next.push_back(
      {.summary = "Shows whether the running JVM traps, and where.", .commands = {"hotscope deopts PID"}});
  return finding;
}

Verdict judge(const Series& run) {
  const auto rates = trap_rates(run);
  if (rates) {
    const auto sites = trap_sites(run).value_or(std::vector<TrapSite>{});
    for (const auto& kind : rates->rates) {
      if (const auto storm = storm_of(run, *rates, kind, sites)) return found(report_storm(run, *storm));
    }
  }
  // A high count alone is no fault where the traps are known to be calm, unless it is still rising.
  const auto cutoff = cutoff_of(run).value_or(Count{(kDefaultRecompilationCutoff / 2) + 1});
  for (const auto& method : decompile_ranking(run).value_or(std::vector<Decompiles>{})) {
    const bool rising = method.count >= cutoff && recent_decompiles(run, method) >= kSuspectDecompiles;
    if (rising || (!rates && method.count >= kSuspectDecompiles)) return found(report_recompiling(run, method, cutoff));
  }
  if (!rates) return tl::unexpected(rates.error());
  return healthy();
}

}  // namespace

extern const Rule deopt_storm{.id = "deopt-storm", .harm = 45, .judge = judge};

}  // namespace hotscope::rules::faults
