// A prefix of no known form shows itself where a line that only a JVM writes stands behind it.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace hotscope::formats {

class LearntPrefix {
 public:
  /// From a line that no parser took. Unless it is `thorough`, which is slow, only the commonest lines are looked for.
  static std::optional<LearntPrefix> in(std::string_view line, bool thorough);

  /// What follows it in `line`. A word that begins with a digit is a time, and matches whatever its digits are.
  [[nodiscard]] std::optional<std::string_view> removed_from(std::string_view line) const;
  /// Its other words, which may name a pod or a process.
  [[nodiscard]] const std::string& writer() const { return writer_; }

 private:
  explicit LearntPrefix(std::string_view example);

  std::string example_;
  std::string writer_;
  bool of_logger_ = false;  // The program's own, which has a level. Its other words name threads and classes.
};

}  // namespace hotscope::formats
