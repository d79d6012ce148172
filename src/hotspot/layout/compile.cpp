#include "hotspot/layout/compile.hpp"

#include <algorithm>

namespace hotscope::hotspot {
namespace {

constexpr std::size_t kCompileWords = 256;  // The fields that are looked for lie in the first 100.

bool is_a(Vm& vm, Address object, Address vtable) {
  return object.aligned(vm.word()) && vm.memory().pointer(object) == vtable;
}

tl::unexpected<Error> unknown_compile() { return fail(Fault::kUnavailable, "C2's state has no shape that is known"); }

}  // namespace

Result<CompileTaskLayout> CompileTaskLayout::resolve(Vm& vm) {
  const auto& structs = *TRY(vm.structs());
  const auto word = vm.word();
  const auto env = TRY(structs.offset("CompilerThread::_env"));
  const auto env_task = TRY(structs.offset("ciEnv::_task"));
  const auto osr_bci = TRY(structs.integer("CompileTask::_osr_bci"));
  const auto times = TRY(structs.offset("CompileTask::_prev")) + 2 * word;  // Past the flag for a free task.
  return CompileTaskLayout{
      .env = {env},
      .thread_task = {env + 2 * word},
      .resource_area =
          {structs.offset("Thread::_resource_area").value_or(TRY(structs.offset("JavaThread::_osthread")) + word)},
      .env_task = {env_task},
      .env_compile = {structs.offset("ciEnv::_compiler_data").value_or(env_task + 2 * word)},
      .id = TRY(structs.integer("CompileTask::_compile_id")),
      .tier = TRY(structs.integer("CompileTask::_comp_level")),
      .osr_bci = osr_bci,
      .is_blocking = {osr_bci.offset + 6, 1},  // After the flags for "complete" and "success".
      .method = TRY(structs.pointer("CompileTask::_method")),
      .queued = {times, 8},
      .started = {times + 8, 8},
      .env_size = TRY(structs.size("ciEnv")),
  };
}

Result<CompileQueueLayout> CompileQueueLayout::resolve(Vm& vm) {
  CompileQueueLayout layout;
  if (const auto c1 = vm.variable("CompileBroker::_c1_compile_queue")) layout.queues.push_back({"C1", {c1->value}});
  layout.queues.push_back({"C2", {TRY(vm.variable("CompileBroker::_c2_compile_queue")).value}});
  return layout;
}

Result<std::int64_t> CompileQueueLayout::length(Vm& vm, Address queue) {
  constexpr std::int64_t kLongest = 10'000'000;
  // A name, in JDK 8 a lock, then the first, last and first stale task, and the length. Only JDK 8 has no JVMFlag.
  const std::size_t first = TRY(vm.structs())->find_type("JVMFlag") == nullptr ? 2 : 1;
  const auto head = TRY(vm.get(queue, PointerField{first * vm.word()}));
  const auto length = TRY(vm.get(queue, IntegerField{(first + 3) * vm.word()}));
  if (length < 0 || length > kLongest || (!head && length > 1)) {
    return fail(Fault::kMalformed, "the compile queue has no shape that is known");
  }
  return length;
}

Result<InlineTreeLayout> InlineTreeLayout::resolve(Vm& vm) {
  const auto& structs = *TRY(vm.structs());
  const auto word = vm.word();
  // What is not exported lies where JDK 21, the last to export it, has it.
  const auto subtrees = structs.offset("InlineTree::_subtrees").value_or(5 * word + 8);
  return InlineTreeLayout{
      .caller_state = {structs.offset("InlineTree::_caller_jvms").value_or(word)},
      .ci_method = {structs.offset("InlineTree::_method").value_or(2 * word)},
      .subtree_count = {subtrees + TRY(structs.offset("GrowableArrayBase::_len", "GenericGrowableArray::_len"))},
      .subtrees = {subtrees + TRY(structs.offset("GrowableArray<int>::_data"))},
      .bci = {structs.offset("JVMState::_bci").value_or(word + 28)},
      .method = {structs.offset("ciMetadata::_metadata").value_or(2 * word)},
  };
}

Result<std::int64_t> compile_id_of(Vm& vm, Address compile) {
  return vm.get(compile, IntegerField{TRY(vm.structs())->offset("Compile::_compile_id").value_or(vm.word() + 8)});
}

Result<std::int64_t> node_count_of(Vm& vm, Address compile) {
  if (const auto exported = TRY(vm.structs())->integer("Compile::_unique")) return vm.get(compile, *exported);
  // From the count to the root: two counts, a set, two arenas and a pointer to one of them.
  constexpr std::uint64_t kWordsBeforeRoot = 18;
  constexpr std::int64_t kMostNodes = 100'000'000;
  const auto root_type = TRY(vm.vtable("RootNode"));
  const auto words = TRY(vm.memory().pointers(compile, kCompileWords));
  for (auto i = kWordsBeforeRoot; i < words.size(); ++i) {
    const auto start = compile + (i - kWordsBeforeRoot) * vm.word();
    if (!AddressRange{start, compile + i * vm.word()}.contains(words[i - 1]) || !is_a(vm, words[i], root_type))
      continue;
    const auto made = TRY(vm.get(start, IntegerField{0}));
    const auto dead = TRY(vm.get(start, IntegerField{4}));
    if (made > 0 && made < kMostNodes && dead >= 0 && dead <= made) return made;
  }
  return unknown_compile();
}

Result<Address> inline_root_of(Vm& vm, Address compile) {
  if (const auto exported = TRY(vm.structs())->pointer("Compile::_ilt")) return vm.get(compile, *exported);
  constexpr std::size_t kWordsSearched = 16;
  for (const auto word : TRY(vm.memory().pointers(compile, kWordsSearched))) {
    const auto head = vm.memory().pointers(word, 3);
    if (head && (*head)[0] == compile && !(*head)[1] &&
        vm.library().range().contains(vm.memory().pointer((*head)[2]).value_or(Address{}))) {
      return word;
    }
  }
  return unknown_compile();
}

Result<std::int64_t> find_compile_timer(Vm& vm, AddressRange frame) {
  // A TraceTime: active, not verbose; a timer with nothing added up, its start, and running; a pointer to the total.
  const auto word = vm.word();
  const auto bytes = TRY(vm.memory().bytes(frame.begin, frame.size()));
  std::vector<std::int64_t> starts;
  for (std::size_t at = 0; at + 3 * word + 16 <= bytes.size(); at += word) {
    const auto start = TRY(load<std::int64_t>(bytes, at + word + 8));
    if (load<std::uint16_t>(bytes, at) == 1 && load<std::int64_t>(bytes, at + word) == 0 && start > 0 &&
        load<std::uint8_t>(bytes, at + word + 16) == 1 &&
        frame.contains({TRY(load_unsigned(bytes, at + 2 * word + 16, word))})) {
      starts.push_back(start);
    }
  }
  if (starts.size() != 1) return fail(Fault::kUnavailable, "the compile's start time was not found");
  return starts.front();
}

}  // namespace hotscope::hotspot
