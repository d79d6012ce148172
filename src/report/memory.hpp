// `hotscope memory`
#pragma once

#include "model/cgroup.hpp"
#include "model/memory.hpp"
#include "model/observation.hpp"
#include "report/page.hpp"

namespace hotscope::report {

struct MemoryView {
  MemoryUse use;
  Part<Cgroup> cgroup;

  template <class Visit>
  void for_each_field(Visit&& visit) const {
    use.for_each_field(visit);
    visit("cgroup", cgroup);
  }
};

Result<MemoryView> memory_view(const Series& run);

void write(Page& page, const MemoryView& view);

}  // namespace hotscope::report
