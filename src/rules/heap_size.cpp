#include "rules/heap_size.hpp"

#include <cmath>

#include "model/cgroup.hpp"

namespace hotscope::rules {

Remedy larger_heap(const Series& run, ByteCount limit) {
  // Collectors work well from about twice the live data.
  const auto wanted = limit * 2;
  Remedy remedy{.summary = "Needs a restart. If the larger heap fills up too, the application leaks.",
                .jvm_flags = {fmt::format("-Xmx{}m", std::llround(std::ceil(wanted / 1_MB)))}};
  const auto cgroup = run.latest(&Observation::cgroup);
  if (cgroup && (*cgroup)->memory_limit && *(*cgroup)->memory_limit < wanted * 1.25) {
    remedy.summary += fmt::format(" Raise the container's limit of {} with it.", *(*cgroup)->memory_limit);
  }
  return remedy;
}

}  // namespace hotscope::rules
