// The methods, threads and stacks that events refer to.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "formats/jfr/chunk.hpp"
#include "model/frame.hpp"
#include "model/method.hpp"

namespace hotscope::formats::jfr {

std::string thread_name(const Value& thread);
std::string class_name(const Value& type);
MethodId method_of(const Value& method);

/// Reads the stacks of one chunk, and each method in them once.
class Stacks {
 public:
  /// The innermost `most` frames.
  std::vector<Frame> frames(const Value& stack, std::size_t most);

 private:
  std::unordered_map<std::uint64_t, SharedText> names_;
  std::unordered_map<std::uint64_t, FrameKind> kinds_;
};

}  // namespace hotscope::formats::jfr
