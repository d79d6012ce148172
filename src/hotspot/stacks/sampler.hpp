// Samples the stacks of the threads that are on a CPU. They are caught wherever they are, not at safepoints.
#pragma once

#include <functional>
#include <map>
#include <optional>

#include "hotspot/stacks/stack_reader.hpp"
#include "model/sample_table.hpp"

namespace hotscope::hotspot {

class Sampler {
 public:
  /// A sample stands for `interval` of one thread's CPU time. Only threads that `wants` picks are held, and on a JDK
  /// that does not list its own threads, those that run, to learn their names.
  Sampler(Vm& vm, Millis interval, std::function<bool(const Thread&)> wants)
      : vm_(vm), interval_(interval), wants_(std::move(wants)) {}

  /// One look at the threads. It fails with Fault::kGone once the JVM has ended.
  Status sample(SampleTable& into);

  struct Run {
    Millis span;
    std::optional<Millis> cpu;  // Of the whole process.
    Status status;              // Why it ended early.
  };
  /// Looks about once an interval, for as long as `goes_on`, which is given the time so far.
  Run run(SampleTable& into, const std::function<bool(Millis)>& goes_on);

 private:
  struct Account {
    std::optional<Millis> cpu;  // At the last look.
    Millis unsampled;
    Millis last_ran;  // On the monotonic clock.
    std::optional<VmThread> object;
    std::optional<Thread> description;  // Made when it is first sampled after a census.
  };

  Status take_census();
  Status look_at(Tid tid, Account& account, SampleTable& into);
  Thread describe(Tid tid, Account& account, std::string kernel_name);

  Vm& vm_;
  Millis interval_;
  std::function<bool(const Thread&)> wants_;
  std::map<Tid, Account> accounts_;
  std::optional<StackReader> reader_;
  Millis census_taken_;
  Tid last_idle_{};
};

}  // namespace hotscope::hotspot
