// glibc's allocator, read from its own lists. It exports no symbol for them, so they are found by their shape.
#pragma once

#include <vector>

#include "model/memory.hpp"
#include "target/memory.hpp"
#include "target/residency.hpp"

namespace hotscope::target {

struct GlibcArena {
  Address top;                      // Where its pointer to the last chunk is. Its lists of free chunks follow.
  std::vector<AddressRange> heaps;  // The memory that it carves chunks from.

  [[nodiscard]] ByteCount size() const;
};

/// Fails for another C library, and where a preloaded allocator has left glibc's unused.
Result<std::vector<GlibcArena>> find_arenas(const Target& target, Memory& memory);

/// Walks the lists of free chunks. Past 100,000 chunks in all, the smallest are counted as in use.
Result<std::vector<MallocArena>> measure_arenas(std::span<const GlibcArena> arenas, Memory& memory,
                                                const PageMap& pages);

/// The large blocks, which malloc maps one by one, in anonymous memory that nothing else has claimed.
std::vector<AddressRange> find_mapped_chunks(std::span<const AddressRange> unclaimed, Target& target,
                                             const PageMap& pages);

}  // namespace hotscope::target
