#include "hotspot/layout/methods.hpp"

namespace hotscope::hotspot {

Result<MethodLayout> MethodLayout::resolve(Vm& vm) {
  const auto& structs = *TRY(vm.structs());
  return MethodLayout{
      .symbol_length = TRY(structs.integer("Symbol::_length")),
      .symbol_body = TRY(structs.offset("Symbol::_body")),
      .klass_name = TRY(structs.pointer("Klass::_name")),
      .klass_methods = TRY(structs.pointer("InstanceKlass::_methods")),
      .const_method = TRY(structs.pointer("Method::_constMethod")),
      .access_flags = TRY(structs.integer("Method::_access_flags")),
      .constants = TRY(structs.pointer("ConstMethod::_constants")),
      .name_index = TRY(structs.integer("ConstMethod::_name_index")),
      .signature_index = TRY(structs.integer("ConstMethod::_signature_index")),
      .code_size = TRY(structs.integer("ConstMethod::_code_size")),
      .const_method_flags = TRY(structs.integer("ConstMethod::_flags", "ConstMethod::_flags._flags")),
      .has_exception_table =
          TRY(structs.constant("ConstMethod::_has_exception_table", "ConstMethodFlags::_misc_has_exception_table")),
      .pool_holder = TRY(structs.pointer("ConstantPool::_pool_holder")),
      .pool_length = TRY(structs.integer("ConstantPool::_length")),
      .pool_entries = TRY(structs.size("ConstantPool")),
  };
}

}  // namespace hotscope::hotspot
