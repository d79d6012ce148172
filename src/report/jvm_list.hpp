// The output of `ps`.
#pragma once

#include <vector>

#include "model/jvm.hpp"
#include "report/page.hpp"

namespace hotscope::report {

struct JvmList {
  struct Entry {
    Jvm jvm;
    std::optional<Millis> uptime;

    template <class Visit>
    void for_each_field(Visit&& visit) const {
      jvm.for_each_field(visit);
      visit("uptime", uptime);
    }
  };
  std::vector<Entry> jvms;
  HOTSCOPE_FIELDS(jvms)
};

/// `now` is the time since 1970.
JvmList jvm_list(const std::vector<Jvm>& jvms, Millis now);

void write(Page& page, const JvmList& list);

}  // namespace hotscope::report
