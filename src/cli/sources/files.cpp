#include "formats/files.hpp"

#include <unistd.h>

#include <algorithm>

#include "base/clock.hpp"
#include "cli/source.hpp"

namespace hotscope::cli::sources {
namespace {

/// On standard error, if that is a terminal and the reading takes long enough for anyone to wonder.
class ProgressBar {
 public:
  ProgressBar() = default;
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() {
    if (drawn_) draw("");
  }

  void show(std::uint64_t done, std::uint64_t total) {
    if (!on_terminal_ || monotonic_now() < next_draw_) return;
    next_draw_ = monotonic_now() + kBetweenDraws;
    drawn_ = true;
    const ByteCount read{static_cast<std::int64_t>(done)};
    if (total == 0) return draw(fmt::format("reading: {}", read));
    const auto filled = std::min(done, total) * kWidth / total;
    draw(fmt::format("reading [{:<{}}] {} of {}", std::string(filled, '#'), kWidth, read,
                     ByteCount{static_cast<std::int64_t>(total)}));
  }

 private:
  static constexpr std::uint64_t kWidth = 30;
  static constexpr Millis kBeforeFirstDraw = 500_ms;
  static constexpr Millis kBetweenDraws = 100_ms;

  static void draw(std::string_view text) { std::ignore = write_all(STDERR_FILENO, fmt::format("\r{}\x1b[K", text)); }

  bool on_terminal_ = isatty(STDERR_FILENO) != 0;
  bool drawn_ = false;
  Millis next_draw_ = monotonic_now() + kBeforeFirstDraw;
};

Result<Case> read(const TargetOptions& options, const Request& /*request*/) {
  const auto& targets = options.targets;
  if (std::find(targets.begin(), targets.end(), "-") != targets.end() && isatty(STDIN_FILENO) != 0) {
    tell_user("paste the text, then press Ctrl-D on an empty line");
  }
  ProgressBar bar;
  return formats::read_files(targets, [&](std::uint64_t done, std::uint64_t total) { bar.show(done, total); });
}

}  // namespace

extern const Source files{
    .rank = 30,
    .claims = [](const std::vector<std::string>& /*targets*/) { return true; },
    .read = read,
};

}  // namespace hotscope::cli::sources
