// A leak is growth that goes on. So the time is cut into stretches, and the floor of each must lie above the one
// before by a like step. A sawtooth has a level floor, warm-up flattens, and a jump is one step: none of them passes.
#include "rules/trends.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace hotscope::rules {
namespace {

constexpr std::size_t kStretches = 5;
constexpr std::size_t kFewestPoints = 2 * kStretches;
// Each step is at least this part of the mean step.
constexpr double kEvenness = 0.4;
// Growth below this part of the level is drift.
constexpr double kLeastGain = 0.05;
// Until then a healthy JVM loads classes, compiles them and touches new heap, often at an even pace.
constexpr Millis kWarmUp = 1'800_s;
// A healthy heap fills between two collections, and with it the weak tables. Shorter growth may be that.
constexpr Millis kShortestSpan = 600_s;
// Neither excuses a table with more entries a bucket than the VM tolerates in those that it resizes.
constexpr double kOverloadedTable = 4;
constexpr Millis kDay = 86'400_s;

struct Growth {
  double per_ms = 0;
  Millis span;
};

std::optional<Growth> steady_growth(std::span<const Point> points, double notable) {
  if (points.size() < kFewestPoints) return std::nullopt;
  const Millis span = points.back().at - points.front().at;
  if (span <= 0_ms) return std::nullopt;
  std::array<std::optional<Point>, kStretches> floors;
  for (const auto& point : points) {
    const double place = std::clamp((point.at - points.front().at) / span * kStretches, 0.0, kStretches - 1.0);
    auto& floor = floors.at(static_cast<std::size_t>(place));
    if (!floor || point.value < floor->value) floor = point;
  }
  if (!std::all_of(floors.begin(), floors.end(), [](const auto& floor) { return floor.has_value(); })) return {};
  const double gain = floors.back()->value - floors.front()->value;
  if (gain < std::max(notable, kLeastGain * floors.back()->value)) return std::nullopt;
  for (std::size_t i = 1; i < kStretches; ++i) {
    if (floors.at(i)->value - floors.at(i - 1)->value < kEvenness * gain / (kStretches - 1)) return std::nullopt;
  }
  return Growth{.per_ms = gain / (floors.back()->at - floors.front()->at).value, .span = span};
}

std::optional<double> latest(std::span<const Sample> samples, std::string_view key) {
  const auto course = course_of(samples, key);
  return course.empty() ? std::nullopt : std::optional(course.back().value);
}

/// The longest stretch up to the present in which it grew steadily: a leak may begin late.
std::optional<Growth> recent_growth(const Jvm& jvm, std::span<const Sample> samples, const std::string& key) {
  const auto course = course_of(samples, key);
  const auto buckets = latest(samples, fmt::format("table_buckets/{}", after(key, "/")));
  const bool overloaded = buckets && course.back().value > kOverloadedTable * *buckets;
  const Millis end = course.back().at;
  const Millis start =
      overloaded ? course.front().at : std::max(course.front().at, jvm.started_at.value_or(0_ms) + kWarmUp);
  for (Millis span = end - start; span >= (overloaded ? 1_s : kShortestSpan); span = span * 0.7) {
    const auto first = std::find_if(course.begin(), course.end(), [&](Point point) { return point.at >= end - span; });
    // One tooth of a saw rises steadily too, but to no new height.
    const auto saw_tooth = [&](Point earlier) { return earlier.value > course.back().value * (1 - kLeastGain); };
    const auto growth = steady_growth({first, course.end()}, measure_of(key)->notable);
    if (growth && std::none_of(course.begin(), first, saw_tooth)) return growth;
  }
  return std::nullopt;
}

/// A forecast has two digits to offer at best.
double two_digits(double value) {
  const double step = std::pow(10, std::floor(std::log10(value)) - 1);
  return std::round(value / step) * step;
}

std::string in_words(const Trend& trend, const Measure& measure) {
  const auto table = after(trend.measure, "/");
  const auto daily = measure.text(measure.unit == MeasureUnit::kCount ? two_digits(trend.per_day) : trend.per_day);
  const auto pace = !table.empty() ? fmt::format("{} grows by {} entries a day", table, daily)
                    : measure.unit == MeasureUnit::kCount
                        ? fmt::format("The number of {} grows by {} a day", measure.title, daily)
                        : fmt::format("The {} grows by {} a day", measure.title, daily);
  const auto forecast = trend.limit_in
                            ? fmt::format("reaches its limit of {} in {}", measure.text(*trend.limit), *trend.limit_in)
                            : fmt::format("doubles in {}", kDay * (trend.value / trend.per_day));
  return fmt::format("{}, judged over {}. It is at {}, and at this pace {}.", pace, trend.span,
                     measure.text(trend.value), forecast);
}

}  // namespace

std::vector<Trend> trends(const Jvm& jvm, std::span<const Sample> samples) {
  std::vector<Trend> found;
  for (const auto& key : keys_of(samples)) {
    const Measure* measure = measure_of(key);
    const auto growth = measure != nullptr && measure->can_leak ? recent_growth(jvm, samples, key) : std::nullopt;
    if (!growth) continue;
    Trend trend{.pid = jvm.pid,
                .measure = key,
                .value = *latest(samples, key),
                .per_day = growth->per_ms * kDay.value,
                .span = growth->span,
                .limit = latest(samples, measure->limit)};
    if (trend.limit) trend.limit_in = Millis{std::max(*trend.limit - trend.value, 0.0) / growth->per_ms};
    trend.summary = in_words(trend, *measure);
    found.push_back(std::move(trend));
  }
  return found;
}

}  // namespace hotscope::rules
