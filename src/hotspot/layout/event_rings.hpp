// The rings of recent events that the VM keeps for its fatal error log. None of this is exported.
#pragma once

#include <string>
#include <vector>

#include "hotspot/vm.hpp"

namespace hotscope::hotspot {

/// A record is a time in seconds, a Thread, a pointer to its own text, and the text.
struct RingLayout {
  static constexpr std::uint64_t kThread = 8;

  std::string name;
  std::size_t length = 0;
  IntegerField next_index;  // Static, like the count.
  IntegerField count;
  Address records;
  std::size_t stride = 0;
  std::size_t text = 0;

  static Result<RingLayout> resolve(Vm& vm, Address ring);
};

struct AllRingsLayout {
  std::vector<RingLayout> rings;

  static Result<AllRingsLayout> resolve(Vm& vm);
};

/// VM operations have a ring of their own from JDK 17 and late updates before it; else they share the general one.
struct OperationRingLayout {
  RingLayout ring;

  static Result<OperationRingLayout> resolve(Vm& vm);
};

struct DeoptRingLayout {
  RingLayout ring;

  static Result<DeoptRingLayout> resolve(Vm& vm);
};

}  // namespace hotscope::hotspot
