#pragma once

#include <memory>
#include <optional>
#include <string>

struct editline;
struct history;

namespace hotscope::cli {

/// Lines from standard input. At a terminal they get a prompt, editing, and the session's history.
class Prompt {
 public:
  Prompt();

  [[nodiscard]] bool is_interactive() const { return interactive_; }
  /// None at the end of the input.
  std::optional<std::string> read_line();

 private:
  bool interactive_;
  std::unique_ptr<struct history, void (*)(struct history*)> history_;
  std::unique_ptr<editline, void (*)(editline*)> editor_;
};

}  // namespace hotscope::cli
