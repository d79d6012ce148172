#pragma once

#include <optional>
#include <string_view>
#include <unordered_map>

#include "formats/text/text_pool.hpp"
#include "model/frame.hpp"

namespace hotscope::formats {

/// Reads Java frames. A dump repeats a few thousand of them, so each distinct one is parsed once.
class JavaFrames {
 public:
  /// Null if `text` is none of these. The frame lasts until the next call.
  ///   pkg.Class.method(module@1/File.java:12)
  ///   loader/module@1/pkg.Class.method(File.java:12)
  ///   pkg.Class.method(int, long) @bci=3, line=12 (Compiled frame)
  const Frame* parse(std::string_view text);

 private:
  std::optional<Frame> parse_new(std::string_view text);

  TextPool pool_;
  std::unordered_map<std::string_view, Frame> known_;  // The keys are in the pool.
};

}  // namespace hotscope::formats
