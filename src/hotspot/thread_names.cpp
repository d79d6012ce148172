#include "hotspot/thread_names.hpp"

#include "hotspot/java_thread.hpp"
#include "hotspot/thread_list.hpp"

namespace hotscope::hotspot {

Result<std::string> name_of_thread(Vm& vm, Address thread) {
  if (TRY(vm.current<JavaThreads>())->find(thread) != nullptr) return thread_name(vm, thread);
  // Freeing a Thread overwrites its pointer to its class's functions.
  const auto tid = vm.library().range().contains(TRY(vm.memory().pointer(thread))) ? TRY(read_vm_thread(vm, thread)).tid
                                                                                   : std::nullopt;
  if (!tid || !vm.target().is_live()) return fail(Fault::kGone, "the thread at {} has no name any more", thread);
  return TRY(vm.target().thread_facts(*tid)).name;
}

}  // namespace hotscope::hotspot
