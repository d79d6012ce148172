#pragma once

#include <string_view>

#include "base/units.hpp"

namespace hotscope::cli {

/// A line of progress on standard error, if that is a terminal. It is rewritten in place, and erased at the end.
class StatusLine {
 public:
  /// Nothing is shown for work that is done within `patience`.
  explicit StatusLine(Millis patience);
  StatusLine(const StatusLine&) = delete;
  StatusLine& operator=(const StatusLine&) = delete;
  ~StatusLine();

  [[nodiscard]] bool is_visible() const { return on_terminal_; }
  [[nodiscard]] bool is_due() const;
  void show(std::string_view text);

 private:
  bool on_terminal_;
  bool shown_ = false;
  Millis due_;
};

}  // namespace hotscope::cli
