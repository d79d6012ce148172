#include "hotspot/layout/continuations.hpp"

namespace hotscope::hotspot {

Result<StackChunk> read_stack_chunk(Vm& vm, Address chunk) {
  constexpr std::int64_t kCollectorHasSeenChunk = 1 << 3;
  constexpr std::int64_t kChunkHasBitmap = 1 << 4;
  const auto heap = TRY(Heap::of(vm));
  auto bottom = heap.number(chunk, "bottom");
  if (!bottom) bottom = TRY(heap.number(chunk, "size")) - TRY(heap.number(chunk, "argsize"));
  const auto rewritten =
      TRY(vm.layout<HeapLayout>())->moves == HeapLayout::Moves::kZ ? kCollectorHasSeenChunk : kChunkHasBitmap;
  return StackChunk{.start = chunk + TRY(heap.instance_size(TRY(heap.class_of(chunk)))),
                    .top = TRY(heap.number(chunk, "sp")),
                    .bottom = *bottom,
                    .is_rewritten = (TRY(heap.number(chunk, "flags")) & rewritten) != 0};
}

}  // namespace hotscope::hotspot
