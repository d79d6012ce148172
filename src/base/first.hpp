#pragma once

#include <algorithm>
#include <span>

namespace hotscope {

/// The first `most` of `items`, or all if they are fewer.
template <class Items>
auto first_of(const Items& items, std::size_t most) {
  return std::span(items.data(), std::min(items.size(), most));
}

}  // namespace hotscope
