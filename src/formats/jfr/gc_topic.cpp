// Collections, with the heap's size before and after each.
#include <algorithm>
#include <map>

#include "formats/jfr/topic.hpp"
#include "model/execution.hpp"
#include "model/gc.hpp"

namespace hotscope::formats::jfr {
namespace {

std::string_view collector_of(std::string_view name) {
  if (name.starts_with("G1")) return "G1";
  if (name.starts_with('Z')) return "ZGC";
  if (name == "Shenandoah") return "Shenandoah";
  if (name == "ParallelScavenge" || name == "ParallelOld") return "Parallel";
  if (name == "ConcurrentMarkSweep" || name == "ParNew") return "CMS";
  return name == "DefNew" ? "Serial" : "";
}

class GcTopic : public Topic {
 public:
  Handler handler(std::string_view event, const Clock& clock) override {
    if (event == "jdk.GarbageCollection") return [this, clock](const Record& gc) { take_collection(gc, clock); };
    if (event == "jdk.GCHeapSummary") return [this](const Record& summary) { take_summary(summary); };
    if (event == "jdk.GCHeapConfiguration")
      return [this](const Record& heap) { gc_.heap_limit = size_of(heap["maxSize"]); };
    if (event == "jdk.ZAllocationStall") {
      return [this, clock](const Record& stall) {
        if (has_room(stalls_)) stalls_.push_back(clock.start(stall));
      };
    }
    if (event != "jdk.GCLocker") return {};
    return [this, clock](const Record& stall) {
      longest_stall_ = std::max(longest_stall_, clock.span(stall["duration"]));
    };
  }

  void end_chunk(const Clock& /*clock*/) override {
    std::vector<const Collection*> ended;
    for (const auto& [id, entry] : by_id_) {
      if (entry.ended) ended.push_back(&entry.collection);
    }
    std::sort(ended.begin(), ended.end(), [](const auto* a, const auto* b) { return a->ended() < b->ended(); });
    std::sort(stalls_.begin(), stalls_.end());
    auto stall = stalls_.begin();
    for (const auto* collection : ended) {
      for (; stall != stalls_.end() && *stall < collection->ended(); ++stall) history_.add_stall();
      history_.add(*collection);
      gc_.cause = collection->cause;
    }
    for (; stall != stalls_.end(); ++stall) history_.add_stall();  // Their cycle ends in the next chunk.
    by_id_.clear();
    stalls_.clear();
  }

  void finish(const Coverage& coverage, Observation& last, std::vector<Observation>& /*earlier*/) override {
    if (coverage.has("jdk.GCLocker")) last.execution.edit().gc_locker = GcLocker{.longest_stall = longest_stall_};
    gc_.paused = history_.paused();
    gc_.stretches = history_.stretches();
    // A time without any collection is a stretch too.
    if (gc_.stretches.empty()) gc_.stretches.push_back({.started = coverage.from, .span = coverage.span});
    constexpr std::string_view kEvent = "jdk.GarbageCollection";
    last.gc = coverage.has(kEvent) ? gc_ : Part<Gc>::missing(Coverage::lacks(kEvent));
  }

 private:
  struct Entry {
    Collection collection;
    bool ended = false;
  };

  Entry* entry_of(const Record& event) {
    return has_room(by_id_) ? &by_id_[event["gcId"].integer().value_or(0)] : nullptr;
  }

  void take_collection(const Record& event, const Clock& clock) {
    auto* entry = entry_of(event);
    if (entry == nullptr) return;
    const auto name = event["name"].text();
    if (!collector_of(name).empty()) gc_.collector = collector_of(name);
    auto& collection = entry->collection;
    entry->ended = true;
    collection.concurrent = name.starts_with('Z') || name == "Shenandoah";
    collection.full =
        name == "G1Full" || name == "SerialOld" || name == "ParallelOld" || (collection.concurrent && name != "ZMinor");
    collection.cause = event["cause"].text().substr(0, 60);
    // Of the cycles of G1 and CMS, only the pauses hold the application up.
    const auto whole = clock.span(event["duration"]);
    collection.took = collection.concurrent ? whole : clock.span(event["sumOfPauses"]);
    collection.started = clock.start(event) + whole - collection.took;
  }

  void take_summary(const Record& event) {
    auto* entry = entry_of(event);
    if (entry == nullptr) return;
    auto& collection = entry->collection;
    (event["when"].text() == "After GC" ? collection.used_after : collection.used_before) = size_of(event["heapUsed"]);
  }

  Gc gc_;
  GcHistory history_;
  std::map<std::int64_t, Entry> by_id_;
  std::vector<Millis> stalls_;
  Millis longest_stall_;
};

}  // namespace

std::unique_ptr<Topic> gc_topic() { return std::make_unique<GcTopic>(); }

}  // namespace hotscope::formats::jfr
