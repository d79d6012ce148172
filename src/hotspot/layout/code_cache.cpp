#include "hotspot/layout/code_cache.hpp"

#include "hotspot/layout/code_blobs.hpp"

namespace hotscope::hotspot {

// After the last exported field come: the next segment, the free list, [its last insertion,] the free segments; and
// from JDK 9 the list's length, the peak, the name, and five ints of which the last counts failures.
Result<CodeCacheLayout> CodeCacheLayout::resolve(Vm& vm) {
  const auto word = vm.word();
  const auto& exported = *TRY(vm.layout<CodeHeapLayout>());
  const auto size_at = [&](std::uint64_t offset) { return IntegerField{offset, word, false}; };
  const auto next = exported.log2_segment_size.offset + word;
  if (TRY(vm.structs())->find("CodeCache::_heap") != nullptr) {
    return CodeCacheLayout{.next_segment = size_at(next), .free_segments = size_at(next + 2 * word)};
  }
  for (const auto name : {next + 5 * word, next + 6 * word}) {
    const auto text = vm.memory().pointer(exported.heaps.at(0) + name);
    if (!text || !vm.library().range().contains(*text) || vm.memory().string(*text, 4) != "Code") continue;
    return CodeCacheLayout{.next_segment = size_at(next),
                           .free_segments = size_at(name - 3 * word),
                           .name = PointerField{name},
                           .times_full = IntegerField{name + word + 4 * sizeof(std::int32_t)}};
  }
  return fail(Fault::kUnavailable, "this JDK lays out its code heaps in an unknown way");
}

}  // namespace hotscope::hotspot
