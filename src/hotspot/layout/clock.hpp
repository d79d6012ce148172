// Where the VM keeps times.
#pragma once

#include <optional>

#include "hotspot/vm.hpp"

namespace hotscope::hotspot {

/// In os::javaTimeNanos, from JDK 13.
constexpr std::string_view kLastSafepointBegin = "SafepointTracing::_last_safepoint_begin_time_ns";

struct ClockLayout {
  Millis origin;  // CLOCK_MONOTONIC when the VM started.

  static Result<ClockLayout> resolve(Vm& vm);
};

struct PeriodicTaskLayout {
  static constexpr std::int64_t kMostTasks = 10;
  static constexpr std::int64_t kLongestIntervalMs = 10000;

  PointerField watcher;
  IntegerField count;
  Address tasks;
  IntegerField waited;  // In milliseconds, like the interval.
  IntegerField interval;

  static Result<PeriodicTaskLayout> resolve(Vm& vm);
};

}  // namespace hotscope::hotspot
