#include "rules/heap_size.hpp"

#include <cmath>

#include "model/cgroup.hpp"

namespace hotscope::rules {
namespace {

// A JVM needs at least this much for each byte of its heap.
constexpr double kWithTheRest = 1.25;

}  // namespace

Remedy larger_heap(const Series& run, ByteCount limit) {
  // Collectors work well from about twice the live data.
  const double megabytes = std::ceil(2 * (limit / 1_MB));
  Remedy remedy{.summary = "Needs a restart. If the larger heap fills up too, the application leaks.",
                .jvm_flags = {fmt::format("-Xmx{:.0f}m", megabytes)}};
  const auto cgroup = run.latest(&Observation::cgroup);
  if (cgroup && (*cgroup)->memory_limit && *(*cgroup)->memory_limit / 1_MB < megabytes * kWithTheRest) {
    remedy.summary += fmt::format(" Raise the container's limit of {} with it.", *(*cgroup)->memory_limit);
  }
  return remedy;
}

}  // namespace hotscope::rules
