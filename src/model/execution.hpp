#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/units.hpp"
#include "model/frame.hpp"
#include "model/method.hpp"
#include "model/part.hpp"
#include "model/reflect.hpp"

namespace hotscope {

/// A thread that waits for another to finish initialising a class.
struct InitWait {
  Tid waiter{};
  std::string awaited_class;
  Tid initialiser{};
  HOTSCOPE_FIELDS(waiter, awaited_class, initialiser)
};

/// No collection can start while a thread is in a JNI critical section, on most collectors.
struct GcLocker {
  std::optional<bool> gc_waits;         // A collection is due and is held off, now.
  std::vector<Tid> inside;              // The threads that hold it off.
  std::optional<Millis> longest_stall;  // From a log or a recording, like the next.
  std::optional<Count> allocations_failed;
  HOTSCOPE_FIELDS(gc_waits, inside, longest_stall, allocations_failed)
};

/// A method that a running thread was found interpreting, and that no compiler will take.
struct StuckMethod {
  MethodId method;
  ByteCount bytecode;
  bool too_large = false;  // Otherwise the compilers gave it up, or were told to leave it.
  Count calls;             // The VM's own counters. They are not exact, and stop at about a billion.
  Count loops;
  std::vector<Tid> threads;
  HOTSCOPE_FIELDS(method, bytecode, too_large, calls, loops, threads)
};

/// Virtual threads that blocked on their carriers at one place, from a recording.
struct PinnedSite {
  std::vector<Frame> frames;  // Innermost first.
  Count count;
  Millis total;
  HOTSCOPE_FIELDS(frames, count, total)
};

struct Carriers {
  std::optional<Count> parallelism;  // How many the scheduler runs at once.
  std::vector<PinnedSite> pinned;
  std::optional<Millis> span;  // How much time `pinned` covers.
  HOTSCOPE_FIELDS(parallelism, pinned, span)
};

/// What keeps Java code from running, or from running fast.
struct Execution {
  Part<std::vector<InitWait>> init_waits;
  Part<GcLocker> gc_locker;
  Part<std::vector<StuckMethod>> stuck_methods;
  Part<Carriers> carriers;
  HOTSCOPE_FIELDS(init_waits, gc_locker, stuck_methods, carriers)
};

}  // namespace hotscope
