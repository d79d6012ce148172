#include "cli/large_heap.hpp"

#include <malloc.h>
#include <sys/mman.h>

#include <cstdlib>

namespace hotscope::cli {

void prepare_large_heap() {
  constexpr int kSize = 30 << 20;
  mallopt(M_MMAP_THRESHOLD, kSize + (1 << 20));
  mallopt(M_TRIM_THRESHOLD, 2 * kSize);
  void* room = std::aligned_alloc(1 << 16, kSize);
  madvise(room, kSize, MADV_HUGEPAGE);
  std::free(room);
}

}  // namespace hotscope::cli
