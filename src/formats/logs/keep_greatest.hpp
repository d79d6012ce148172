#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

namespace hotscope::formats {

/// Offers `item` to a list of at most `most` items, which is sorted by `key`, greatest first.
template <class T, class Key>
void keep_greatest(std::vector<T>& kept, std::size_t most, const T& item, Key key) {
  if (kept.size() == most && !(key(kept.back()) < key(item))) return;
  kept.insert(std::find_if(kept.begin(), kept.end(), [&](const T& other) { return key(other) < key(item); }), item);
  if (kept.size() > most) kept.pop_back();
}

}  // namespace hotscope::formats
