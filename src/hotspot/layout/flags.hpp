// The table of -XX flags.
#pragma once

#include <optional>

#include "hotspot/vm.hpp"

namespace hotscope::hotspot {

struct FlagLayout {
  Address table;
  std::uint64_t count = 0;
  std::uint64_t stride = 0;
  PointerField name;
  PointerField value;
  IntegerField origin_and_kind;
  std::uint64_t type = 0;
  bool type_is_text = false;

  static Result<FlagLayout> resolve(Vm& vm);
  /// "bool", "intx", "ccstr" and so on.
  Result<std::string> type_of(Vm& vm, Address flag) const;
};

}  // namespace hotscope::hotspot
