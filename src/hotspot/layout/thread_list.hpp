// The list of Java threads, and what every VM thread has.
#pragma once

#include <optional>

#include "hotspot/vm.hpp"

namespace hotscope::hotspot {

struct ThreadListLayout {
  /// From JDK 10, an array that is replaced whenever a thread comes or goes.
  struct Array {
    PointerField list;
    IntegerField length;
    PointerField threads;
  };
  struct Chain {
    PointerField first;
    PointerField next;
  };
  std::optional<Array> array;
  Chain chain;  // Where there is no array.
  std::uint64_t java_thread_size = 0;
  PointerField os_thread;
  IntegerField thread_id;
  PointerField stack_base;
  IntegerField stack_size;

  static Result<ThreadListLayout> resolve(Vm& vm);
};

}  // namespace hotscope::hotspot
