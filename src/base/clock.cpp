#include "base/clock.hpp"

#include <cmath>
#include <ctime>

namespace hotscope {
namespace {

Millis read_clock(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return from_seconds(static_cast<double>(time.tv_sec)) + from_nanos(time.tv_nsec);
}

}  // namespace

Millis monotonic_now() { return read_clock(CLOCK_MONOTONIC); }

Millis wall_clock_now() { return read_clock(CLOCK_REALTIME); }

Millis boot_clock_now() { return read_clock(CLOCK_BOOTTIME); }

void sleep_for(Millis time) {
  if (time <= 0_ms) return;
  const timespec request{.tv_sec = static_cast<time_t>(seconds(time)),
                         .tv_nsec = static_cast<std::int64_t>(std::fmod(time.value, 1e3) * 1e6)};
  nanosleep(&request, nullptr);
}

}  // namespace hotscope
