// Sizes over time: memory, classes, loaders, tables, the code cache and the container, at a few moments.
#include <algorithm>
#include <map>
#include <unordered_map>

#include "formats/jfr/gauges.hpp"
#include "formats/jfr/names.hpp"
#include "formats/jfr/topic.hpp"
#include "model/loaders.hpp"

namespace hotscope::formats::jfr {
namespace {

constexpr std::size_t kMostMoments = 16;
constexpr std::size_t kMostGroups = 1000;

struct LoaderRow {
  Millis time;
  Value loader;
  Count classes;
  Count hidden_classes;
  ByteCount metaspace;
};

/// The events of one census are written in a burst, one for each loader. Where a loader comes again, a new census has
/// begun: at the longest break since it last came.
std::vector<std::span<const LoaderRow>> censuses(std::span<const LoaderRow> rows) {
  std::vector<std::span<const LoaderRow>> found;
  std::unordered_map<std::uint64_t, std::size_t> last_seen;
  std::size_t begin = 0;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const auto [entry, is_new] = last_seen.try_emplace(rows[i].loader.key(), i);
    const auto earlier = std::exchange(entry->second, i);
    if (is_new || earlier < begin) continue;
    auto cut = i;
    for (auto at = earlier + 1; at < i; ++at) {
      if (rows[at].time - rows[at - 1].time > rows[cut].time - rows[cut - 1].time) cut = at;
    }
    found.push_back(rows.subspan(begin, cut - begin));
    begin = cut;
  }
  if (begin < rows.size()) found.push_back(rows.subspan(begin));
  return found;
}

void read_census(std::span<const LoaderRow> census, Observation& seen) {
  std::map<std::uint64_t, LoaderGroup> by_class;
  for (const auto& row : census) {
    const auto type = row.loader.record()["type"];
    if (by_class.size() >= kMostGroups && !by_class.contains(type.key())) continue;
    auto& group = by_class[type.key()];
    if (group.loaders == Count{0}) group.loader_class = class_name(type);
    group.loaders += Count{1};
    group.classes = group.classes.value_or(Count{}) + row.classes + row.hidden_classes;
    group.hidden_classes = group.hidden_classes.value_or(Count{}) + row.hidden_classes;
    group.metaspace = group.metaspace.value_or(ByteCount{}) + row.metaspace;
  }
  std::vector<LoaderGroup> groups;
  for (auto& [key, group] : by_class) {
    if (group.loader_class.empty()) group.loader_class = kBootLoader;
    groups.push_back(std::move(group));
  }
  std::stable_sort(groups.begin(), groups.end(), [](const auto& a, const auto& b) { return a.loaders > b.loaders; });
  seen.loaders.edit().total = Count{std::ssize(census)};
  seen.loaders.edit().groups = std::move(groups);
}

class GaugeTopic : public Topic {
 public:
  Handler handler(std::string_view event, const Clock& clock) override {
    if (event == "jdk.ClassLoaderStatistics") return [this, clock](const Record& row) { take_loader(row, clock); };
    const auto gauge = gauge_for(event);
    if (gauge == nullptr) return {};
    return [this, clock, gauge](const Record& reading) {
      if (has_room(readings_)) readings_.push_back({clock.start(reading), gauge, reading});
    };
  }

  void end_chunk(const Clock& /*clock*/) override {
    const auto by_time = [](const auto& a, const auto& b) { return a.time < b.time; };
    std::stable_sort(readings_.begin(), readings_.end(), by_time);
    std::stable_sort(loaders_.begin(), loaders_.end(), by_time);
    const auto all = censuses(loaders_);
    auto census = all.begin();
    const auto read_censuses_until = [&](std::optional<Millis> time) {
      for (; census != all.end() && (!time || census->front().time <= *time); ++census) {
        advance(census->front().time);
        read_census(*census, now_);
      }
    };
    for (const auto& reading : readings_) {
      read_censuses_until(reading.time);
      advance(reading.time);
      reading.gauge(reading.event, now_);
    }
    read_censuses_until(std::nullopt);
    readings_.clear();
    loaders_.clear();
  }

  void finish(const Coverage& /*coverage*/, Observation& last, std::vector<Observation>& earlier) override {
    earlier.insert(earlier.end(), moments_.begin(), moments_.end());
    last.loaders = now_.loaders;
    last.memory = now_.memory;
    last.code_cache = now_.code_cache;
    last.tables = now_.tables;
    last.cgroup = now_.cgroup;
  }

 private:
  struct GaugeReading {
    Millis time;
    Gauge gauge;
    Record event;
  };

  void take_loader(const Record& event, const Clock& clock) {
    if (!has_room(loaders_)) return;
    const auto count = [&](std::string_view name) { return count_of(event[name]).value_or(Count{}); };
    const auto size = [&](std::string_view name) { return size_of(event[name]).value_or(ByteCount{}); };
    loaders_.push_back({.time = clock.start(event),
                        .loader = event["classLoader"],
                        .classes = count("classCount"),
                        .hidden_classes = count("hiddenClassCount") + count("anonymousClassCount"),
                        .metaspace = size("chunkSize") + size("hiddenChunkSize") + size("anonymousChunkSize")});
  }

  /// Keeps evenly spaced moments, however long the recording: when they are too many, every other one goes.
  void advance(Millis time) {
    if (!next_moment_) next_moment_ = time + step_;
    if (time > *next_moment_) {
      moments_.push_back(now_);
      if (moments_.size() > kMostMoments) {
        for (std::size_t i = 1; i < moments_.size(); ++i)
          moments_.erase(moments_.begin() + static_cast<std::ptrdiff_t>(i));
        step_ = step_ * 2;
      }
      next_moment_ = time + step_;
    }
    now_.uptime = time;
  }

  std::vector<GaugeReading> readings_;
  std::vector<LoaderRow> loaders_;
  Observation now_;
  std::vector<Observation> moments_;
  std::optional<Millis> next_moment_;
  Millis step_ = 1_s;
};

}  // namespace

std::unique_ptr<Topic> gauge_topic() { return std::make_unique<GaugeTopic>(); }

}  // namespace hotscope::formats::jfr
