#include "hotspot/layout/arena.hpp"

#include <map>
#include <optional>

namespace hotscope::hotspot {
namespace {

constexpr std::uint64_t kLargestChunk = std::uint64_t{1} << 32;
constexpr std::size_t kShortChain = 4;
constexpr std::size_t kLongestChain = 1 << 20;

/// Four words: the first chunk, the current one, the next free byte in that, and its end. The arena's size follows
/// them until JDK 21, and precedes them in JDK 25.
struct Arena {
  Address current;
  std::array<std::uint64_t, 2> size_candidates;
};

/// A chunk begins with the next chunk and its own length, and in JDK 25 a stamp.
bool is_current_chunk(Vm& vm, Address chunk, Address free, Address end) {
  if (!chunk || !chunk.aligned(vm.word()) || free <= chunk || free > end || end - chunk > kLargestChunk) return false;
  const auto length = vm.memory().number(chunk + vm.word(), vm.word());
  const auto header = end - chunk - length.value_or(0);
  return length && header >= 2 * vm.word() && header <= 32 && free - chunk >= header;
}

/// The lengths from `first` on, if the chain holds `current` and ends within `limit` chunks.
std::optional<std::uint64_t> chain_length(Vm& vm, Address first, Address current, std::size_t limit) {
  std::uint64_t total = 0;
  bool holds_current = false;
  for (auto chunk = first; chunk; --limit) {
    const auto header = vm.memory().pointers(chunk, 2);
    if (limit == 0 || !header || (*header)[1].value > kLargestChunk) return std::nullopt;
    holds_current = holds_current || chunk == current;
    total += (*header)[1].value;
    chunk = (*header)[0];
  }
  return holds_current ? std::optional(total) : std::nullopt;
}

}  // namespace

Result<ByteCount> arena_bytes_in(Vm& vm, std::span<const AddressRange> places) {
  std::map<Address, Arena> arenas;  // By first chunk: a stack may hold copies of one arena.
  for (const auto& place : places) {
    const auto words = TRY(vm.memory().pointers(place.begin, place.size() / vm.word()));
    for (std::size_t i = 1; i + 4 < words.size(); ++i) {
      if (words[i] && is_current_chunk(vm, words[i + 1], words[i + 2], words[i + 3])) {
        arenas.insert_or_assign(words[i], Arena{words[i + 1], {words[i + 4].value, words[i - 1].value}});
      }
    }
  }

  // A gigabyte is 30,000 chunks. The short chains tell where the size is kept, which spares walking the long ones.
  std::uint64_t total = 0;
  std::array<int, 2> votes{};
  std::erase_if(arenas, [&](const auto& entry) {
    const auto length = chain_length(vm, entry.first, entry.second.current, kShortChain);
    for (const auto side : {0, 1}) votes.at(side) += entry.second.size_candidates.at(side) == length ? 1 : 0;
    total += length.value_or(0);
    return length.has_value();
  });
  for (const auto& [first, arena] : arenas) {
    const auto stated = arena.size_candidates.at(votes[0] > votes[1] ? 0 : 1);
    const auto first_length = vm.memory().number(first + vm.word(), vm.word());
    const bool believable =
        votes[0] != votes[1] && first_length && *first_length < stated && stated < 16 * kLargestChunk;
    total += believable ? stated : chain_length(vm, first, arena.current, kLongestChain).value_or(0);
  }
  if (total == 0) return fail(Fault::kUnavailable, "the compile's arenas were not found");
  return ByteCount{static_cast<std::int64_t>(total)};
}

}  // namespace hotscope::hotspot
