#include "hotspot/window.hpp"

namespace hotscope::hotspot {
namespace {

constexpr std::uint64_t kSize = 128 << 10;
constexpr std::uint64_t kPage = 4096;
// What belongs to a node was allocated just after it.
constexpr std::uint64_t kAbove = kPage;
// Longer steps are read quicker one by one, and a few short ones may be chance.
constexpr std::uint64_t kLongestStep = 16 << 10;
constexpr std::size_t kStepsOfARun = 32;

}  // namespace

void Window::move_to(Address node) {
  steps_down_ = node < last_ && last_ - node <= kLongestStep ? steps_down_ + 1 : 0;
  last_ = node;
  if (held_.contains(node) || steps_down_ < kStepsOfARun || node.value < kSize) return;
  buffer_.resize(kSize);
  const auto end = (node + kAbove).align_up(kPage);
  held_ = {end - kSize, end};
  if (vm_.memory().read_fresh(held_.begin, buffer_)) return;
  held_ = {};
  steps_down_ = 0;
}

}  // namespace hotscope::hotspot
