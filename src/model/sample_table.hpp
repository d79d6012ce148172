// A profile in which each frame is kept once: a few minutes of samples hold millions of frames, but few distinct ones.
#pragma once

#include <map>
#include <span>
#include <string>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "model/profile.hpp"

namespace hotscope {

struct IndexedStack {
  std::string thread;
  std::string stack_ends;
  std::vector<std::uint32_t> frames;  // Indexes into the table's frames, innermost first.
  Count samples;
  HOTSCOPE_FIELDS(thread, samples, stack_ends, frames)
};

class SampleTable {
 public:
  /// Frames that differ only in their line are the same here.
  void add(const SampledStack& stack);

  [[nodiscard]] const std::vector<Frame>& frames() const { return frames_; }
  /// Most samples first. The table keeps none of them.
  std::vector<IndexedStack> take_stacks();
  [[nodiscard]] Count samples() const { return samples_; }

 private:
  std::vector<Frame> frames_;
  std::unordered_multimap<std::string_view, std::uint32_t> frames_by_name_;
  std::map<std::tuple<std::string, std::string, std::vector<std::uint32_t>>, Count> stacks_;
  Count samples_;
};

}  // namespace hotscope
