// Compiler threads, their tasks, and C2's state within a compile.
#pragma once

#include <optional>
#include <vector>

#include "hotspot/vm.hpp"

namespace hotscope::hotspot {

struct CompileTaskLayout {
  PointerField env;  // The compile in progress, on the thread's stack. Null when idle, and under JVMCI.
  PointerField thread_task;
  PointerField resource_area;
  PointerField env_task;
  PointerField env_compile;  // C2's Compile, further down the stack.
  IntegerField id;
  IntegerField tier;
  IntegerField osr_bci;
  IntegerField is_blocking;
  PointerField method;
  IntegerField queued;  // In nanoseconds of uptime, like `started`. Some builds lack them, or leave them zero.
  IntegerField started;
  std::uint64_t env_size = 0;

  static Result<CompileTaskLayout> resolve(Vm& vm);
};

struct CompileQueueLayout {
  struct Queue {
    std::string_view compiler;
    PointerField pointer;
  };
  std::vector<Queue> queues;

  static Result<CompileQueueLayout> resolve(Vm& vm);
  static Result<std::int64_t> length(Vm& vm, Address queue);
};

struct InlineTreeLayout {
  PointerField caller_state;
  PointerField ci_method;
  IntegerField subtree_count;
  PointerField subtrees;
  IntegerField bci;     // In the caller's state.
  PointerField method;  // In the ciMethod.

  static Result<InlineTreeLayout> resolve(Vm& vm);
};

/// These take a Compile. JDK 25 exports nothing of it, so there its fields are found by what they point at.
Result<std::int64_t> compile_id_of(Vm& vm, Address compile);
Result<std::int64_t> node_count_of(Vm& vm, Address compile);
Result<Address> inline_root_of(Vm& vm, Address compile);

/// When the broker's timer around the compile was started, in nanoseconds of uptime. `frame` is the stack near the
/// ciEnv.
Result<std::int64_t> find_compile_timer(Vm& vm, AddressRange frame);

}  // namespace hotscope::hotspot
