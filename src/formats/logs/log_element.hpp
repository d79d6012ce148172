// -XX:+LogCompilation writes one tag a line. Its files are seldom well-formed XML: a JVM that is killed never closes
// them, and other output lands between the tags. So each line is read on its own.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/units.hpp"
#include "model/method.hpp"

namespace hotscope::formats {

class LogElement {
 public:
  /// `text` starts with "<".
  explicit LogElement(std::string_view text);

  /// "task", or "/task".
  [[nodiscard]] std::string_view tag() const { return tag_; }
  [[nodiscard]] std::string_view text() const { return text_; }

  /// An attribute as it is written; empty if there is none.
  [[nodiscard]] std::string_view operator[](std::string_view name) const;
  [[nodiscard]] std::string decoded(std::string_view name) const;
  [[nodiscard]] std::optional<std::int32_t> number(std::string_view name) const;
  [[nodiscard]] std::optional<Millis> stamp() const;
  /// From method='pkg.Class name (I)V'.
  [[nodiscard]] MethodId method() const;

 private:
  std::string_view text_;
  std::string_view tag_;
};

}  // namespace hotscope::formats
