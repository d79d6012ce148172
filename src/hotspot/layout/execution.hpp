// Class initialisation, JNI critical sections, and what decides whether a method is compiled.
#pragma once

#include <optional>

#include "hotspot/vm.hpp"

namespace hotscope::hotspot {

struct ClassInitLayout {
  IntegerField state;
  PointerField thread;
  std::int64_t being_initialised = 0;
  bool waits_on_monitor = false;  // From JDK 19 to early updates of 21, threads wait on a lock of the VM's own instead.

  static Result<ClassInitLayout> resolve(Vm& vm);
};

struct GcLockerLayout {
  IntegerField gc_wanted;
  std::optional<IntegerField> z_count;  // Generational ZGC's own: below -1 while it waits for threads to leave.
  IntegerField critical_depth;          // In a JavaThread.

  static Result<GcLockerLayout> resolve(Vm& vm);
};

struct CompilabilityLayout {
  struct Counters {
    PointerField holder;  // In a Method.
    IntegerField calls;
    IntegerField loops;
  };
  Counters early;
  Counters profiled;  // Counting moves here once the method has a profile.
  std::int64_t count_shift = 0;
  IntegerField flags;
  std::int64_t not_c1 = 0;
  std::int64_t not_c2 = 0;

  static Result<CompilabilityLayout> resolve(Vm& vm);
};

}  // namespace hotscope::hotspot
