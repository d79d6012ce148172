// What the kernel says of each thread. That is a file for each, so a crowd's are read while the caller does other work.
#pragma once

#include <future>
#include <span>
#include <vector>

#include "model/observation.hpp"
#include "model/threads.hpp"
#include "target/target.hpp"

namespace hotscope::hotspot {

class KernelFacts {
 public:
  KernelFacts(const target::Target& target, std::vector<std::optional<Tid>> tids);

  /// Waits for them, the first time. `threads` are those of `tids`, in order; one without a name gets the kernel's.
  void add_to(std::span<Thread> threads);

 private:
  struct Facts {
    target::ThreadFacts thread;
    std::optional<std::int32_t> nice;
  };
  std::future<std::vector<Facts>> facts_;
};

/// Sets each thread's `recent_cpu` to what it has used since `before`.
void add_recent_cpu(const Observation& before, const Observation& now, std::span<Thread> threads);

}  // namespace hotscope::hotspot
