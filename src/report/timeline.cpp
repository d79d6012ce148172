#include "report/timeline.hpp"

#include <algorithm>
#include <map>

namespace hotscope::report {
namespace {

constexpr double kFull = 100;
constexpr double kColumns = 300;  // About a chart's width in pixels.
constexpr double kThinnestBand = 0.5;
constexpr double kVisibleChange = 0.02;

/// Of the points in one column the highest is drawn, so that no spike is lost.
std::string polyline(std::span<const Point> course, Millis from, Millis span, double peak) {
  std::map<int, double> columns;
  for (const auto& point : course) {
    double& height = columns[static_cast<int>(std::clamp((point.at - from) / span, 0.0, 1.0) * kColumns)];
    height = std::max(height, point.value);
  }
  std::string points;
  for (const auto& [column, height] : columns) {
    points += fmt::format("{:.1f},{:.1f} ", column / kColumns * kFull, (1 - height / peak) * kFull);
  }
  return points;
}

std::vector<Timeline::Band> bands(std::span<const Episode> episodes, Millis from, Millis span) {
  const auto place = [&](Millis at) { return std::clamp((at - from) / span * kFull, 0.0, kFull); };
  std::vector<Timeline::Band> all;
  for (const auto& episode : episodes) {
    const double x = std::min(place(episode.began_at), kFull - kThinnestBand);
    const double end = episode.ended_at ? place(*episode.ended_at) : kFull;
    all.push_back({.x = x, .width = std::max(end - x, kThinnestBand), .rule = episode.finding.rule});
  }
  return all;
}

}  // namespace

std::vector<Timeline> timelines(std::span<const Sample> samples, std::span<const Episode> episodes) {
  if (samples.empty() || samples.back().at <= samples.front().at) return {};
  const Millis from = samples.front().at;
  const Millis span = samples.back().at - from;
  const bool long_run = span >= 60_s;
  const auto keys = keys_of(samples);

  std::vector<Timeline> all;
  for (const auto& measure : all_measures()) {
    for (const auto& key : keys) {
      const auto course = measure_of(key) == &measure ? course_of(samples, key) : std::vector<Point>();
      if (course.size() < 2) continue;
      const auto [low, high] =
          std::minmax_element(course.begin(), course.end(), [](Point a, Point b) { return a.value < b.value; });
      const bool moved = measure.is_counter() || high->value - low->value > kVisibleChange * high->value;
      if (high->value <= 0 || !moved) continue;
      all.push_back({.title = title_of(key),
                     .last = measure.text(course.back().value),
                     .peak = measure.text(high->value),
                     .from = long_run ? fmt::format("{} earlier", span) : "0",
                     .to = long_run ? "last look" : to_text(span),
                     .points = polyline(course, from, span, high->value),
                     .bands = bands(episodes, from, span)});
    }
  }
  return all;
}

}  // namespace hotscope::report
