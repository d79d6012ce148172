#pragma once

#include <optional>
#include <string_view>

#include "model/cgroup.hpp"
#include "model/crash.hpp"
#include "model/memory.hpp"

namespace hotscope::formats {

/// The figures on memory that are strewn over a fatal error log.
struct MemoryLines {
  MemoryAtCrash machine;
  MemoryUse process;
  std::optional<Cgroup> cgroup;
  std::optional<ByteCount> heap_limit;

  void take(std::string_view text);
};

}  // namespace hotscope::formats
