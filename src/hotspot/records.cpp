#include "hotspot/records.hpp"

#include <algorithm>
#include <numeric>

namespace hotscope::hotspot {
namespace {

// The kernel takes as long to start on a range as to copy this much, so closer neighbours are read as one.
constexpr std::uint64_t kLargestGap = 2048;
// Fewer objects are the tail of a long list, which the cache's read-ahead serves better.
constexpr std::size_t kFewObjects = 8;

}  // namespace

void Records::read(std::span<const Address> objects, std::uint64_t from, std::uint64_t to) {
  const auto size = to - from;
  from_ = from;
  places_.resize(objects.size());
  read_.resize(objects.size());
  if (objects.size() <= kFewObjects) {
    bytes_.resize(std::max(bytes_.size(), objects.size() * size));
    for (std::size_t i = 0; i < objects.size(); ++i) {
      places_[i] = i * size;
      read_[i] = memory_.read(objects[i] + from, std::span(bytes_).subspan(places_[i], size)).has_value();
    }
    return;
  }

  std::vector<std::size_t> order(objects.size());
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) { return objects[a] < objects[b]; });
  struct Run {
    Address start;
    std::size_t place;
    std::size_t size;
  };
  std::vector<Run> runs;
  std::vector<std::size_t> run_of(objects.size());
  std::size_t used = 0;
  for (const auto i : order) {
    const auto start = objects[i] + from;
    if (runs.empty() || start - runs.back().start > runs.back().size + kLargestGap) runs.push_back({start, used, 0});
    auto& run = runs.back();
    places_[i] = run.place + (start - run.start);
    run_of[i] = runs.size() - 1;
    used = places_[i] + size;
    run.size = used - run.place;
  }
  bytes_.resize(std::max(bytes_.size(), used));
  std::vector<target::Transfer> transfers;
  transfers.reserve(runs.size());
  for (const auto& run : runs)
    transfers.push_back({.from = run.start, .into = std::span(bytes_).subspan(run.place, run.size)});
  target_.read(transfers);
  for (std::size_t i = 0; i < objects.size(); ++i)
    read_[i] = places_[i] + size <= runs[run_of[i]].place + transfers[run_of[i]].done;
}

}  // namespace hotscope::hotspot
