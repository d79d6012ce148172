// What a JVM puts before a log message: unified logging's "[decorators]", or JDK 8's "date: uptime: ".
#pragma once

#include <optional>
#include <string_view>

#include "base/units.hpp"
#include "formats/format.hpp"

namespace hotscope::formats {

struct Stamp {
  std::optional<Millis> uptime;
  std::optional<Millis> wall;       // Since 1970.
  std::optional<Millis> monotonic;  // A lone "[…ns]", which may or may not count from the JVM's start.

  /// Good for differences.
  [[nodiscard]] std::optional<Millis> clock() const { return uptime ? uptime : wall ? wall : monotonic; }
};

/// Splitting a line is cheap, and reading its times is not: few lines are asked for them.
class LogLine {
 public:
  explicit LogLine(const Line& line);

  [[nodiscard]] std::string_view message() const { return message_; }
  [[nodiscard]] bool has_prefix() const { return !prefix_.empty(); }
  [[nodiscard]] Stamp stamp() const;

 private:
  std::string_view collector_stamp_;
  std::string_view prefix_;
  std::string_view message_;
};

}  // namespace hotscope::formats
