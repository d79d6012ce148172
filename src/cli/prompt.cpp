#include "cli/prompt.hpp"

#include <histedit.h>
#include <unistd.h>

namespace hotscope::cli {
namespace {

constexpr int kLinesRemembered = 500;

char* prompt_text(EditLine* /*editor*/) {
  static std::string text = "hotscope> ";
  return text.data();
}

}  // namespace

Prompt::Prompt()
    : interactive_(isatty(STDIN_FILENO) != 0),
      history_(history_init(), history_end),
      editor_(el_init("hotscope", stdin, stdout, stderr), el_end) {
  HistEvent event{};
  ::history(history_.get(), &event, H_SETSIZE, kLinesRemembered);
  el_set(editor_.get(), EL_HIST, ::history, history_.get());
  el_set(editor_.get(), EL_EDITOR, "emacs");
  el_set(editor_.get(), EL_SIGNAL, 1);
  el_set(editor_.get(), EL_PROMPT, prompt_text);
}

std::optional<std::string> Prompt::read_line() {
  int length = 0;
  const char* line = el_gets(editor_.get(), &length);
  if (line == nullptr || length <= 0) return std::nullopt;
  HistEvent event{};
  if (length > 1) ::history(history_.get(), &event, H_ENTER, line);
  return line;
}

}  // namespace hotscope::cli
