#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "formats/logs/log_element.hpp"
#include "model/compilers.hpp"

namespace hotscope::formats {

/// One <task> of a compilation log, with what C2 inlined into it.
class LoggedTask {
 public:
  explicit LoggedTask(const LogElement& task);

  /// Takes an element from inside the task.
  void take(const LogElement& element);

  [[nodiscard]] std::int64_t id() const { return compile_.task.id; }
  [[nodiscard]] std::optional<Millis> started() const { return compile_.started; }
  /// From its start to the last stamp inside it.
  [[nodiscard]] Millis took() const { return latest_ - compile_.started.value_or(latest_); }
  [[nodiscard]] FinishedCompile result() const;

 private:
  using Ident = std::int32_t;  // The log's number for a type or a method, within one task.

  struct Node {
    Ident method = 0;
    std::optional<std::int32_t> caller_bci;
    std::vector<std::size_t> children;
  };

  void enter(Ident method);
  [[nodiscard]] std::size_t late_caller() const;
  [[nodiscard]] std::string descriptor(Ident type) const;
  [[nodiscard]] MethodId method(Ident ident) const;

  FinishedCompile compile_;
  Millis latest_;
  std::unordered_map<Ident, std::string> declarations_;  // As written: few are ever needed.
  std::size_t declared_size_ = 0;
  std::vector<Node> nodes_;
  std::map<std::tuple<std::size_t, std::optional<std::int32_t>, Ident>, std::size_t> children_;
  std::vector<std::size_t> parsing_;
  std::optional<std::int32_t> bci_;
  /// Where a call that is inlined after the parse was met, innermost first.
  std::vector<std::pair<Ident, std::optional<std::int32_t>>> late_path_;
  bool in_late_inline_ = false;
  bool too_large_ = false;
};

}  // namespace hotscope::formats
