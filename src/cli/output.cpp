#include "cli/output.hpp"

#include <unistd.h>

#include <cstdlib>

namespace hotscope::cli {

bool Output::is_terminal() const { return path_.empty() && isatty(STDOUT_FILENO) != 0; }

report::Page Output::new_page() const {
  const auto variable = [](const char* name) {
    const char* value = std::getenv(name);
    return std::string_view(value == nullptr ? "" : value);
  };
  return report::Page(is_terminal() && variable("NO_COLOR").empty() && variable("TERM") != "dumb");
}

Status Output::open_as_log() {
  if (!path_.empty()) file_ = TRY(File::create(path_, File::Existing::kAppend));
  return {};
}

Status Output::print(std::string_view text) {
  if (path_.empty()) return write_all(STDOUT_FILENO, text);
  if (file_.descriptor() < 0) file_ = TRY(File::create(path_));
  return write_all(file_.descriptor(), text);
}

void tell_user(std::string_view message) {
  std::ignore = write_all(STDERR_FILENO, fmt::format("hotscope: {}\n", printable(message)));
}

}  // namespace hotscope::cli
