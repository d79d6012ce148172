#include "hotspot/loader_metaspace.hpp"

#include <algorithm>

#include "hotspot/layout/class_graph.hpp"
#include "hotspot/records.hpp"

namespace hotscope::hotspot {
namespace {

constexpr std::size_t kBatch = 256;
constexpr std::size_t kLongestChunkList = 1 << 20;
constexpr std::uint64_t kSmallestChunk = 128;  // In words, before there were levels.

tl::unexpected<Error> not_understood() {
  return fail(Fault::kMalformed, "the Metaspace changed, or its layout is not known");
}

/// Objects that are read together, each with the index of its loader.
struct Frontier {
  std::vector<Address> objects;
  std::vector<std::size_t> owners;

  void add(Address object, std::size_t owner) {
    if (!object) return;
    objects.push_back(object);
    owners.push_back(owner);
  }
};

struct Measure {
  Vm& vm;
  const MetaspaceLayout& layout;
  std::vector<std::uint64_t> sizes;  // In bytes; where chunks have levels, in chunks of the highest level.
  std::optional<std::uint64_t> largest_chunk;
  Records records;

  Status read(const Frontier& frontier, std::uint64_t from, std::uint64_t to) {
    records.read(vm, frontier.objects, from, to);
    for (std::size_t i = 0; i < frontier.objects.size(); ++i) {
      if (!records.was_read(i)) return not_understood();
    }
    return {};
  }

  Result<Frontier> follow(const Frontier& frontier, std::span<const PointerField> fields) {
    TRY(read(frontier, fields.front().offset, fields.back().offset + vm.word()));
    Frontier next;
    for (std::size_t i = 0; i < frontier.objects.size(); ++i) {
      for (const auto field : fields) next.add(records.pointer(i, field), frontier.owners[i]);
    }
    return next;
  }

  Status add_capacities(const Frontier& spaces) {
    TRY(read(spaces, layout.capacity_words, layout.capacity_words + vm.word()));
    for (std::size_t i = 0; i < spaces.objects.size(); ++i) {
      const auto words = records.number(i, layout.capacity_words, vm.word());
      if (words % kSmallestChunk != 0 || words > UINT32_MAX) return not_understood();
      sizes[spaces.owners[i]] += words * vm.word();
    }
    return {};
  }

  Status add_chunks(const Frontier& spaces, const MetaspaceLayout::Chunks& chunk) {
    auto chunks = TRY(follow(spaces, {&chunk.first, 1}));
    for (std::size_t length = 0; !chunks.objects.empty(); ++length) {
      TRY(read(chunks, 0, chunk.size));
      Frontier next;
      for (std::size_t i = 0; i < chunks.objects.size(); ++i) {
        const auto level = records.number(i, chunk.level, 1);
        if (level >= MetaspaceLayout::Chunks::kLevels || length > kLongestChunkList) return not_understood();
        sizes[chunks.owners[i]] += std::uint64_t{1} << (MetaspaceLayout::Chunks::kLevels - level);
        if (!largest_chunk)
          largest_chunk = MetaspaceLayout::Chunks::largest_size(
              records.number(i, chunk.committed_words, vm.word()) * vm.word(), level);
        next.add(records.pointer(i, chunk.next), chunks.owners[i]);
      }
      chunks = std::move(next);
    }
    return {};
  }
};

}  // namespace

Result<std::vector<ByteCount>> metaspace_of(Vm& vm, std::span<const LoaderData> loaders) {
  const auto& layout = *TRY(vm.layout<MetaspaceLayout>());
  Measure measure{vm, layout, std::vector<std::uint64_t>(loaders.size()), {}, {}};
  for (std::size_t first = 0; first < loaders.size(); first += kBatch) {
    Frontier metaspaces;
    for (auto i = first; i < std::min(first + kBatch, loaders.size()); ++i) metaspaces.add(loaders[i].metaspace, i);
    const auto spaces = TRY(measure.follow(metaspaces, layout.spaces));
    TRY(layout.chunks ? measure.add_chunks(spaces, *layout.chunks) : measure.add_capacities(spaces));
  }
  if (layout.chunks && !measure.largest_chunk) return not_understood();
  const auto unit = layout.chunks ? *measure.largest_chunk >> MetaspaceLayout::Chunks::kLevels : 1;
  std::vector<ByteCount> bytes;
  bytes.reserve(loaders.size());
  for (const auto size : measure.sizes) bytes.push_back({static_cast<std::int64_t>(size * unit)});
  return bytes;
}

}  // namespace hotscope::hotspot
