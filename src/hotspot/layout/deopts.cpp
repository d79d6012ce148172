#include "hotspot/layout/deopts.hpp"

#include "hotspot/layout/variables.hpp"

namespace hotscope::hotspot {

Result<TrapHistogramLayout> TrapHistogramLayout::resolve(Vm& vm) {
  TRY(vm.structs());
  const auto range = TRY(variable_range(vm, "Deoptimization::_deoptimization_hist"));
  TrapHistogramLayout layout{.cells = range.begin,
                             .reasons = TRY(read_names(vm, "Deoptimization::_trap_reason_name")),
                             .actions = TRY(read_names(vm, "Deoptimization::_trap_action_name"))};
  const auto kinds = layout.reasons.size() * (1 + layout.actions.size()) * sizeof(std::uint32_t);
  if (kinds == 0 || range.size() == 0 || range.size() % kinds != 0)
    return fail(Fault::kUnavailable, "this JDK counts its traps in an unknown way");
  layout.cells_per_kind = range.size() / kinds;
  return layout;
}

Result<MethodDataLayout> MethodDataLayout::resolve(Vm& vm) {
  const auto& structs = *TRY(vm.structs());
  return MethodDataLayout{.method_data = TRY(structs.pointer("Method::_method_data")),
                          .owner = TRY(structs.pointer("MethodData::_method")),
                          .decompiles = TRY(structs.integer("MethodData::_nof_decompiles",
                                                            "MethodData::_compiler_counters._nof_decompiles"))};
}

}  // namespace hotscope::hotspot
