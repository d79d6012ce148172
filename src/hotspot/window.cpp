#include "hotspot/window.hpp"

#include <algorithm>

namespace hotscope::hotspot {
namespace {

using target::kPage;

constexpr std::uint64_t kSmallest = 128 << 10;
constexpr std::uint64_t kLargest = 512 << 10;
// What belongs to a node was allocated just after it.
constexpr std::uint64_t kAbove = kPage;
// Longer steps are read quicker one by one, and a few short ones may be chance.
constexpr std::uint64_t kLongestStep = 16 << 10;
constexpr std::size_t kStepsOfARun = 32;

}  // namespace

void Window::move_to(Address node) {
  steps_down_ = node < last_ && last_ - node <= kLongestStep ? steps_down_ + 1 : 0;
  last_ = node;
  if (held_.contains(node) || steps_down_ < kStepsOfARun || node.value < kLargest) return;
  // The longer the run has lasted, the longer it is likely to go on.
  const auto size = std::clamp(2 * held_.size(), kSmallest, kLargest);
  buffer_.resize(std::max(buffer_.size(), size));
  const auto end = (node + kAbove).align_up(kPage);
  held_ = {end - size, end};
  if (vm_.memory().read_fresh(held_.begin, std::span(buffer_).first(size))) return;
  held_ = {};
  steps_down_ = 0;
}

}  // namespace hotscope::hotspot
