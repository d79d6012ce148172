#include "hotspot/layout/variables.hpp"

#include "base/bytes.hpp"

namespace hotscope::hotspot {

Result<std::int64_t> vm_major_version(Vm& vm) {
  return vm.get(TRY(TRY(vm.structs())->integer("Abstract_VM_Version::_vm_major_version")));
}

Result<AddressRange> variable_range(Vm& vm, std::string_view name) {
  TRY(vm.variable(name));
  return vm.library().objects(target::mangle_variable(name)).front().range;
}

Result<std::vector<std::string>> read_names(Vm& vm, std::string_view variable) {
  const auto array = TRY(variable_range(vm, variable));
  std::vector<std::string> names;
  for (const auto text : TRY(vm.memory().pointers(array.begin, array.size() / vm.word()))) {
    // A core lacks the library's constants, and its file is quicker to read than a process.
    const auto constant =
        vm.library().constant_bytes(text).and_then([](ByteView bytes) { return load_string(bytes, 0); });
    names.emplace_back(constant.value_or(""));
  }
  return names;
}

}  // namespace hotscope::hotspot
