// Every class loader, class and method of the VM. Classes come and go meanwhile, so each walk checks what it meets.
#pragma once

#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "hotspot/window.hpp"

namespace hotscope::hotspot {

struct LoaderData {
  Address address;
  Address loader_class;  // Null for the boot loader.
  Address first_class;
  Address metaspace;
  bool is_hidden = false;  // It holds one hidden class of its loader.
};

/// Calls `visit` for each, newest first, until that returns false. The window holds what lies near the data.
Status for_each_loader_data(Vm& vm, const std::function<bool(const LoaderData&, Window&)>& visit);

struct LoadedClass {
  Address klass;
  Address name;  // A Symbol.
  Address loader_data;
  bool is_array = false;
};

/// Calls `visit` with each class of these, and the index of its data.
Status for_each_class(Vm& vm, std::span<const LoaderData> loaders,
                      const std::function<void(const LoadedClass&, std::size_t)>& visit);

/// Get it with vm.current<LoadedClasses>(). It costs about a microsecond a class.
struct LoadedClasses {
  std::vector<LoadedClass> classes;

  static Result<LoadedClasses> read(Vm& vm);
};

/// The Klass of "java/lang/VirtualThread". It fails with Fault::kGone if the boot loader has not loaded it.
Result<Address> find_boot_class(Vm& vm, std::string_view name);

/// None for an array class.
Result<std::vector<Address>> methods_of(Vm& vm, const LoadedClass& loaded);

/// Equal texts are one Symbol, so these compare without being read.
struct MethodSymbols {
  Address name;
  Address signature;

  auto operator<=>(const MethodSymbols&) const = default;
};
Result<MethodSymbols> symbols_of_method(Vm& vm, Address method);

/// The Symbol at `index` of a ConstantPool.
Result<Address> pool_symbol(Vm& vm, Address pool, std::int64_t index);

}  // namespace hotscope::hotspot
