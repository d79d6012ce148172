// Flight Recorder files, read a chunk at a time.
#include <algorithm>
#include <array>

#include "formats/format.hpp"
#include "formats/jfr/topic.hpp"
#include "formats/logs/arguments.hpp"
#include "formats/logs/runs.hpp"

namespace hotscope::formats::parsers {
namespace {

using jfr::Chunk;

/// A JVM starts a new chunk at 12 MB, and async-profiler at 100 MB.
constexpr std::uint64_t kLargestChunk = 512 << 20;

/// Who wrote a chunk, and whether its events can be told apart.
Result<Jvm> writer_of(const Chunk& chunk) {
  Jvm jvm;
  TRY(chunk.for_each_event([&](const jfr::Type& type, jfr::Cursor fields) {
    if (type.name != "jdk.JVMInformation") return;
    const jfr::Record event(chunk, type, fields);
    if (const auto version = event["jvmVersion"].text(); const auto build = build_in(version)) {
      jvm.set_build(*build);
    } else if (parse_jdk_version(version)) {
      jvm.set_build(version.substr(0, 100));
    }
    jvm.main = main_of(event["javaArguments"].text());
    if (const auto pid = event["pid"].integer(); pid > 0) jvm.pid = Pid{static_cast<std::int32_t>(*pid)};
    if (const auto start = event["jvmStartTime"].integer(); start > 0)
      jvm.started_at = Millis{static_cast<double>(*start)};
  }));
  return jvm;
}

/// The chunks that one JVM wrote.
class Run {
 public:
  /// HotSpot counts ticks from its start.
  Run(Jvm jvm, const Chunk& first) : jvm_(std::move(jvm)), start_(jvm_.started_at.value_or(first.moment(0))) {}

  [[nodiscard]] bool is_by(const Jvm& writer) const {
    return !writer.started_at || writer.started_at == jvm_.started_at;
  }

  /// Returns how many events there were.
  Result<std::int64_t> read(const Chunk& chunk) {
    const jfr::Clock clock{&chunk, start_};
    std::vector<std::vector<jfr::Topic::Handler>> handlers(chunk.types().size());
    for (const auto& [id, type] : chunk.types()) {
      for (const auto& topic : topics_) {
        if (auto handler = topic->handler(type.name, clock)) handlers[type.index].push_back(std::move(handler));
      }
    }
    std::vector<std::int64_t> counts(handlers.size());
    const auto walked = chunk.for_each_event([&](const jfr::Type& type, jfr::Cursor fields) {
      ++counts[type.index];
      if (handlers[type.index].empty()) return;
      const jfr::Record event(chunk, type, fields);
      if (!event) return;
      for (const auto& handler : handlers[type.index]) handler(event);
    });
    for (const auto& topic : topics_) topic->end_chunk(clock);

    const auto from = clock.chunk_end() - chunk.header().duration;
    coverage_.from = coverage_.span > 0_ms ? std::min(coverage_.from, from) : from;
    coverage_.until = std::max(coverage_.until, clock.chunk_end());
    coverage_.span += chunk.header().duration;
    std::int64_t events = 0;
    for (const auto& [id, type] : chunk.types()) {
      events += counts[type.index];
      if (counts[type.index] > 0 && !handlers[type.index].empty()) coverage_.enabled.insert(type.name);
    }
    TRY(walked);
    TRY(chunk.within_allowance());
    return events;
  }

  void finish(Reading& reading) {
    for (const auto& topic : topics_) {
      topic->add_enabled(coverage_);
      if (!topic->passed_over_events()) continue;
      reading.problem = fmt::format("a chunk has more than {} events of one kind, and the rest were passed over",
                                    Count{jfr::Topic::kMostKeptEvents});
    }
    std::vector<Observation> moments;
    Observation last{.uptime = coverage_.until};
    for (const auto& topic : topics_) topic->finish(coverage_, last, moments);
    std::stable_sort(moments.begin(), moments.end(), [](const auto& a, const auto& b) { return a.uptime < b.uptime; });
    moments.push_back(std::move(last));
    for (auto& seen : moments) {
      seen.uptime = std::min(*seen.uptime, coverage_.until);
      seen.taken_at = start_ + *seen.uptime;
      add_run(reading, {jvm_, std::move(seen)});
    }
  }

 private:
  Jvm jvm_;
  Millis start_;
  jfr::Coverage coverage_;
  std::array<std::unique_ptr<jfr::Topic>, 6> topics_{jfr::pause_topic(), jfr::gc_topic(),     jfr::compiler_topic(),
                                                     jfr::gauge_topic(), jfr::thread_topic(), jfr::settings_topic()};
};

Result<std::string_view> next_chunk(ByteStream& bytes) {
  const auto header = TRY(jfr::read_header(bytes.peek(jfr::Header::kSize)));
  if (header.size > kLargestChunk) {
    return fail(Fault::kLimit, "it is larger than {}", ByteCount{static_cast<std::int64_t>(kLargestChunk)});
  }
  const auto chunk = bytes.take(header.size);
  if (chunk.size() < header.size) return fail(Fault::kMalformed, "it is cut off");
  return chunk;
}

Result<std::int64_t> read_chunk(std::string_view bytes, std::optional<Run>& run, Reading& reading) {
  const auto chunk = TRY(Chunk::open(bytes));
  auto writer = TRY(writer_of(chunk));
  if (run && !run->is_by(writer)) std::exchange(run, std::nullopt)->finish(reading);
  if (!run) run.emplace(std::move(writer), chunk);
  return run->read(chunk);
}

Reading read_recording(ByteStream& bytes) {
  constexpr std::int64_t kMostLosses = 16;
  Reading reading;
  std::optional<Run> run;
  std::int64_t events = 0;
  std::int64_t chunks = 0;
  std::int64_t lost = 0;
  std::string first_loss;
  while (!bytes.peek(1).empty() && lost < kMostLosses) {
    const auto chunk = next_chunk(bytes);
    const auto read = chunk.and_then([&](std::string_view content) { return read_chunk(content, run, reading); });
    if (read) {
      events += *read;
      ++chunks;
      continue;
    }
    if (lost++ == 0) first_loss = fmt::format("chunk {} was not read: {}", chunks + 1, read.error().message);
    // Without its size, the next chunk cannot be found.
    if (!chunk) break;
  }
  if (run) run->finish(reading);
  if (lost > 0) reading.problem = lost == 1 ? first_loss : fmt::format("{}; nor were {} more", first_loss, lost - 1);
  reading.facts = {{"events", events}, {"chunks", chunks}};
  return reading;
}

}  // namespace

extern const Format recording{.kind = "jfr", .magic = jfr::kMagic, .read_binary = read_recording};

}  // namespace hotscope::formats::parsers
