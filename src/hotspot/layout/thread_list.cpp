#include "hotspot/layout/thread_list.hpp"

namespace hotscope::hotspot {

Result<ThreadListLayout> ThreadListLayout::resolve(Vm& vm) {
  const auto& structs = *TRY(vm.structs());
  ThreadListLayout layout{
      .java_thread_size = TRY(structs.size("JavaThread")),
      .os_thread = TRY(structs.pointer("JavaThread::_osthread")),
      .thread_id = TRY(structs.integer("OSThread::_thread_id")),
      .stack_base = TRY(structs.pointer("JavaThread::_stack_base")),
      .stack_size = TRY(structs.integer("JavaThread::_stack_size")),
  };
  if (const auto list = structs.pointer("ThreadsSMRSupport::_java_thread_list")) {
    layout.array = {*list, TRY(structs.integer("ThreadsList::_length")), TRY(structs.pointer("ThreadsList::_threads"))};
  } else {
    layout.chain = {TRY(structs.pointer("Threads::_thread_list")), TRY(structs.pointer("JavaThread::_next"))};
  }
  return layout;
}

}  // namespace hotscope::hotspot
