// Compiles and traps.
#include <array>
#include <map>
#include <set>

#include "formats/jfr/names.hpp"
#include "formats/jfr/topic.hpp"
#include "formats/logs/compile_tally.hpp"

namespace hotscope::formats::jfr {
namespace {

bool discards_code(std::string_view action) { return action == "reinterpret" || action.starts_with("make_not_"); }

std::optional<std::int32_t> position_of(const Value& value) {
  const auto number = value.integer();
  return number >= 0 ? std::optional(static_cast<std::int32_t>(*number)) : std::nullopt;
}

class CompilerTopic : public Topic {
 public:
  Handler handler(std::string_view event, const Clock& clock) override {
    if (event == "jdk.Compilation") return [this, clock](const Record& compile) { take_compile(compile, clock); };
    if (event == "jdk.CompilerInlining") return [this](const Record& call) { take_inlining(call); };
    if (event == "jdk.CompilerQueueUtilization")
      return [this, clock](const Record& queue) { take_queue(queue, clock); };
    if (event != "jdk.CompilationFailure") return {};
    return [this](const Record& failure) {
      if (has_room(failures_)) failures_[id_of(failure)] = failure["failureMessage"];
    };
  }

  Counter counter(std::string_view event) override {
    if (event != "jdk.Deoptimization") return {};
    return [this](const Record& trap, const Occurrences& alike) { site_of(trap).traps.add(alike); };
  }

  void end_chunk(const Clock& /*clock*/) override {
    flush_traps();
    for (auto& compile : longest_) {
      if (failures_.contains(compile.task.id)) compile.failure = failures_[compile.task.id].text();
    }
    failures_.clear();
  }

  void finish(const Coverage& coverage, Observation& last, std::vector<Observation>& /*earlier*/) override {
    constexpr std::string_view kTraps = "jdk.Deoptimization";
    constexpr std::string_view kCompiles = "jdk.Compilation";
    last.deopts = coverage.has(kTraps) ? deopts_.result(coverage.span)
                                       : Part<Deopts>::missing(Coverage::lacks(kTraps) + ", which JDK 14 added");
    Compilers compilers{.longest_finished = longest_};
    for (const auto& [compiler, latest] : queues_) compilers.queues.edit().push_back({compiler, latest.second});
    last.compilers = coverage.has(kCompiles) ? compilers : Part<Compilers>::missing(Coverage::lacks(kCompiles));
  }

 private:
  static constexpr std::size_t kMostPendingSites = 10'000;
  static constexpr std::size_t kDeepestInlining = 64;

  struct PendingSite {
    Record example;
    Occurrences traps;
  };

  static std::int64_t id_of(const Record& event) { return event["compileId"].integer().value_or(0); }

  PendingSite& site_of(const Record& event) {
    const std::array key{event["compileId"].key(), event["method"].key(), event["bci"].key(), event["reason"].key(),
                         event["action"].key()};
    auto site = pending_.find(key);
    if (site == pending_.end()) {
      if (pending_.size() >= kMostPendingSites) flush_traps();
      site = pending_.emplace(key, PendingSite{.example = event}).first;
    }
    return site->second;
  }

  /// Only long compiles are recorded. For the others, a trap's stack tells what was compiled.
  void learn_compiled(const Record& trap) {
    if (deopts_.compiled(id_of(trap)) != MethodTable::kUnknown) return;
    for (auto frames = frames_of(trap["stackTrace"], kDeepestInlining); const auto frame = frames.next();) {
      if (frame["type"].text() == "Inlined") continue;
      deopts_.set_compiled(id_of(trap), deopts_.methods().index_of(method_of(frame["method"])));
      return;
    }
  }

  void flush_traps() {
    for (const auto& [key, pending] : pending_) {
      const auto& trap = pending.example;
      learn_compiled(trap);
      const DeoptTally::Site site{.compile_id = id_of(trap),
                                  .method = deopts_.methods().index_of(method_of(trap["method"])),
                                  .bci = position_of(trap["bci"]),
                                  .line = position_of(trap["lineNumber"]),
                                  .reason = trap["reason"].text(),
                                  .action = trap["action"].text()};
      deopts_.add_traps(site, pending.traps);
      if (!discards_code(site.action) || discarded_.size() >= kMostCompiles ||
          !discarded_.insert(site.compile_id).second)
        continue;
      if (const auto compiled = deopts_.compiled(site.compile_id); compiled != MethodTable::kUnknown) {
        deopts_.add_decompile(compiled, pending.traps.first);
      } else {
        deopts_.add_decompile_by_trap(site.method, pending.traps.first);
      }
    }
    pending_.clear();
  }

  void take_compile(const Record& event, const Clock& clock) {
    const auto took = clock.span(event["duration"]);
    const auto tier = position_of(event["compileLevel"]);
    if (tier != 4 && !is_among_longest(longest_, took)) return;
    FinishedCompile compile{
        .task = {.id = id_of(event), .tier = tier, .method = method_of(event["method"]), .age = took},
        .started = clock.start(event)};
    if (event["isOsr"].integer() == 1) compile.task.marks.push_back(CompileMark::kOsr);
    if (const auto arena = size_of(event["arenaBytes"]); arena > ByteCount{0}) compile.task.arena = *arena;
    // The JDK spells it so.
    if (event["succeded"].integer() == 0) compile.failure = "the compile failed";
    if (tier == 4) deopts_.set_compiled(compile.task.id, deopts_.methods().index_of(compile.task.method));
    keep_if_long(longest_, compile);
  }

  void take_inlining(const Record& event) {
    if (event["succeeded"].integer() != 1) return;
    const auto callee = event["callee"].record();
    const auto method = make_method_id(callee["type"].text(), callee["name"].text(), callee["descriptor"].text());
    deopts_.add_inlined(id_of(event), deopts_.methods().index_of(method));
  }

  void take_queue(const Record& event, const Clock& clock) {
    const auto compiler = event["compiler"].text();
    if (compiler != "c1" && compiler != "c2") return;
    auto& latest = queues_[compiler == "c1" ? "C1" : "C2"];
    latest = std::max(latest, {clock.start(event), Count{event["queueSize"].integer().value_or(0)}});
  }

  DeoptTally deopts_;
  std::map<std::array<std::uint64_t, 5>, PendingSite> pending_;
  std::set<std::int64_t> discarded_;
  std::vector<FinishedCompile> longest_;
  std::map<std::int64_t, Value> failures_;
  std::map<std::string, std::pair<Millis, Count>> queues_;
};

}  // namespace

std::unique_ptr<Topic> compiler_topic() { return std::make_unique<CompilerTopic>(); }

}  // namespace hotscope::formats::jfr
