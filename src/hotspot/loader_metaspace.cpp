#include "hotspot/loader_metaspace.hpp"

#include <algorithm>

#include "hotspot/records.hpp"

namespace hotscope::hotspot {
namespace {

using Chunks = MetaspaceLayout::Chunks;

constexpr std::size_t kBatch = 512;
constexpr std::size_t kLongestChunkList = 1 << 20;
constexpr std::uint64_t kSmallestChunk = 128;  // In words, before there were levels.

tl::unexpected<Error> not_understood() {
  return fail(Fault::kMalformed, "the Metaspace changed, or its layout is not known");
}

struct ChunkWalk {
  Vm& vm;
  const Chunks& layout;
  std::vector<ByteCount> sizes;  // In shares of the largest chunk, until that is known.
  std::optional<std::uint64_t> largest;
  Records records;

  Status add(std::span<const SpaceHeads> loaders, std::size_t base) {
    std::vector<Address> chunks;
    std::vector<std::size_t> owners;
    for (std::size_t i = 0; i < loaders.size(); ++i) {
      for (const auto head : loaders[i]) {
        if (head == 0) continue;
        chunks.push_back({head});
        owners.push_back(base + i);
      }
    }
    for (std::size_t length = 0; !chunks.empty(); ++length) {
      records.read(vm, chunks, 0, layout.size);
      std::size_t kept = 0;
      for (std::size_t i = 0; i < chunks.size(); ++i) {
        const auto level = records.number(i, layout.level, 1);
        if (!records.was_read(i) || level >= Chunks::kLevels || length > kLongestChunkList) return not_understood();
        sizes[owners[i]] += ByteCount{std::int64_t{1} << (Chunks::kLevels - level)};
        if (!largest)
          largest = Chunks::largest_size(records.number(i, layout.committed_words, vm.word()) * vm.word(), level);
        chunks[kept] = records.pointer(i, layout.next);
        owners[kept] = owners[i];
        if (chunks[kept]) ++kept;
      }
      chunks.resize(kept);
    }
    return {};
  }
};

Result<std::vector<ByteCount>> sum_chunks(Vm& vm, const Chunks& layout, std::span<const SpaceHeads> loaders) {
  ChunkWalk walk{vm, layout, std::vector<ByteCount>(loaders.size()), {}, {}};
  for (std::size_t first = 0; first < loaders.size(); first += kBatch) {
    TRY(walk.add(loaders.subspan(first, std::min(kBatch, loaders.size() - first)), first));
  }
  if (!walk.largest) return not_understood();
  for (auto& size : walk.sizes) size.value *= static_cast<std::int64_t>(*walk.largest >> Chunks::kLevels);
  return std::move(walk.sizes);
}

}  // namespace

Result<SpaceHeads> read_space_heads(Window& window, const MetaspaceLayout& layout, Address metaspace) {
  SpaceHeads heads{};
  for (std::size_t i = 0; metaspace && i < heads.size(); ++i) {
    if (const auto space = TRY(window.get(metaspace, layout.spaces.at(i))))
      heads.at(i) = TRY(window.get(space, layout.head)).value;
  }
  return heads;
}

Result<std::vector<ByteCount>> metaspace_of(Vm& vm, std::span<const SpaceHeads> loaders) {
  const auto& layout = *TRY(vm.layout<MetaspaceLayout>());
  if (layout.chunks) return sum_chunks(vm, *layout.chunks, loaders);
  std::vector<ByteCount> sizes;
  sizes.reserve(loaders.size());
  for (const auto [words, class_words] : loaders) {
    if ((words | class_words) % kSmallestChunk != 0 || (words | class_words) > UINT32_MAX) return not_understood();
    sizes.push_back({static_cast<std::int64_t>((words + class_words) * vm.word())});
  }
  return sizes;
}

}  // namespace hotscope::hotspot
