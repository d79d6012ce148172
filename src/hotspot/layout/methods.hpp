// Symbols, classes and methods.
#pragma once

#include <optional>

#include "hotspot/vm.hpp"

namespace hotscope::hotspot {

struct MethodLayout {
  IntegerField symbol_length;
  std::uint64_t symbol_body = 0;
  PointerField klass_name;
  PointerField klass_methods;
  PointerField const_method;
  IntegerField access_flags;
  PointerField constants;
  IntegerField name_index;
  IntegerField signature_index;
  IntegerField code_size;
  IntegerField const_method_flags;
  std::int64_t has_exception_table = 0;
  PointerField pool_holder;
  IntegerField pool_length;
  std::uint64_t pool_entries = 0;

  static Result<MethodLayout> resolve(Vm& vm);
};

}  // namespace hotscope::hotspot
