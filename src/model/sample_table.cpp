#include "model/sample_table.hpp"

#include <algorithm>

namespace hotscope {

void SampleTable::add(const SampledStack& stack) {
  std::vector<std::uint32_t> indexes;
  indexes.reserve(stack.frames.size());
  for (const auto& frame : stack.frames) {
    const auto [first, last] = frames_by_name_.equal_range(frame.name);
    auto known = std::find_if(first, last, [&](const auto& entry) { return frames_[entry.second].kind == frame.kind; });
    if (known == last) {
      frames_.push_back({.name = frame.name, .kind = frame.kind, .module = frame.module});
      known = frames_by_name_.emplace(frames_.back().name, frames_.size() - 1);
    }
    indexes.push_back(known->second);
  }
  stacks_[{stack.thread, stack.stack_ends, std::move(indexes)}] += stack.samples;
  samples_ += stack.samples;
}

std::vector<IndexedStack> SampleTable::take_stacks() {
  std::vector<IndexedStack> stacks;
  while (!stacks_.empty()) {
    auto entry = stacks_.extract(stacks_.begin());
    auto& [thread, ends, frames] = entry.key();
    stacks.push_back({std::move(thread), std::move(ends), std::move(frames), entry.mapped()});
  }
  std::stable_sort(stacks.begin(), stacks.end(), [](const auto& a, const auto& b) { return a.samples > b.samples; });
  return stacks;
}

}  // namespace hotscope
