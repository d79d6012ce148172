#include "cli/status_line.hpp"

#include <unistd.h>

#include <tuple>

#include "base/clock.hpp"
#include "base/file.hpp"

namespace hotscope::cli {
namespace {

constexpr Millis kBetweenUpdates = 100_ms;

}  // namespace

StatusLine::StatusLine(Millis patience) : on_terminal_(isatty(STDERR_FILENO) != 0), due_(monotonic_now() + patience) {}

StatusLine::~StatusLine() {
  if (shown_) show("");
}

bool StatusLine::is_due() const { return on_terminal_ && monotonic_now() >= due_; }

void StatusLine::show(std::string_view text) {
  shown_ = true;
  due_ = monotonic_now() + kBetweenUpdates;
  std::ignore = write_all(STDERR_FILENO, fmt::format("\r{}\x1b[K", text));
}

}  // namespace hotscope::cli
