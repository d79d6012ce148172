// A JavaThread, and the java.lang.Thread that belongs to it.
#pragma once

#include <optional>

#include "hotspot/heap.hpp"

namespace hotscope::hotspot {

struct JavaThreadLayout {
  IntegerField state;
  std::uint64_t anchor = 0;
  std::uint64_t object = 0;
  bool object_is_handle = false;
  std::optional<std::uint64_t> running_object;  // From JDK 19, a handle of the mounted virtual thread if there is one.
  PointerField pending_monitor;
  PointerField waiting_monitor;

  static Result<JavaThreadLayout> resolve(Vm& vm);
};

struct ThreadObjectLayout {
  JavaField name;
  JavaField id;
  JavaField park_blocker;
  JavaField java_thread;
  std::optional<JavaField> holder;  // From JDK 19 the next three are in an object of their own.
  JavaField daemon;
  JavaField priority;
  JavaField status;

  static Result<ThreadObjectLayout> resolve(Vm& vm);
};

}  // namespace hotscope::hotspot
