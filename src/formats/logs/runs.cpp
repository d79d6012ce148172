#include "formats/logs/runs.hpp"

#include <algorithm>

namespace hotscope::formats {
namespace {

constexpr std::size_t kMostRuns = 100;

/// The lines of one log can differ in their stamps, and a span needs one clock: the best that any line has.
int quality(const Stamp& stamp) { return stamp.uptime ? 3 : stamp.wall ? 2 : stamp.monotonic ? 1 : 0; }

}  // namespace

void LogClock::advance(const Stamp& stamp) {
  if (quality(stamp) > quality(first_)) first_ = last_ = stamp;
  if (quality(stamp) < quality(first_)) return;
  if (stamp.clock() < first_.clock()) first_ = stamp;
  if (stamp.clock() > last_.clock()) last_ = stamp;
}

std::optional<Millis> LogClock::span() const {
  return first_.clock() ? std::optional(*last_.clock() - *first_.clock()) : std::nullopt;
}

Sighting LogClock::sighting(const Jvm& jvm) const {
  Sighting sighting{jvm, {.uptime = last_.uptime, .taken_at = last_.wall}};
  if (last_.uptime && last_.wall) sighting.jvm.started_at = *last_.wall - *last_.uptime;
  if (last_.uptime && jvm.started_at && !last_.wall) sighting.observation.taken_at = *jvm.started_at + *last_.uptime;
  return sighting;
}

void add_run(Reading& reading, Sighting sighting) {
  if (reading.sightings.size() >= kMostRuns) {
    reading.sightings.erase(reading.sightings.begin());
    reading.problem = fmt::format("only its last {} runs of the JVM were judged", kMostRuns);
  }
  reading.sightings.push_back(std::move(sighting));
}

}  // namespace hotscope::formats
