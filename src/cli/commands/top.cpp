#include "report/top.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <map>

#include "base/clock.hpp"
#include "cli/command_line.hpp"
#include "cli/open_jvm.hpp"
#include "hotspot/identity.hpp"
#include "rules/engine.hpp"

namespace hotscope::cli::commands {
namespace {

// The kernel counts a thread's CPU time in steps of 10 ms.
constexpr Millis kShortestInterval = 100_ms;
constexpr Millis kLongestFirstWait = 1_s;
constexpr std::size_t kRowsOffTerminal = 20;
constexpr std::size_t kFewestRows = 3;

/// The JVMs on show, each with its last look.
class Watched {
 public:
  Watched(std::optional<Pid> only, Request request) : only_(only), request_(std::move(request)) {}

  /// A JVM appears from its second look. If one was named, its failure is the command's.
  Result<report::TopView> refresh() {
    report::TopView view;
    auto before = std::exchange(jvms_, {});
    for (const Pid pid : pids()) {
      if (auto known = before.extract(pid)) jvms_.insert(std::move(known));
      const auto looked = look(pid, view);
      if (!looked && only_) return tl::unexpected(looked.error());
      if (!looked) jvms_.erase(pid);
      if (!looked && looked.error().fault != Fault::kGone)
        view.jvms.push_back({.jvm = {.pid = pid}, .unread = looked.error().message});
    }
    if (jvms_.empty() && view.jvms.empty()) return fail(Fault::kGone, "no JVM runs here");
    return view;
  }

 private:
  struct Entry {
    hotspot::Observer observer;
    std::optional<Observation> last;
  };

  [[nodiscard]] std::vector<Pid> pids() const {
    if (only_) return {*only_};
    std::vector<Pid> all;
    for (const Pid pid : target::list_ids("/proc").value_or(std::vector<Pid>{})) {
      if (jvms_.contains(pid) || hotspot::is_jvm(pid)) all.push_back(pid);
    }
    return all;
  }

  Status look(Pid pid, report::TopView& view) {
    if (!jvms_.contains(pid)) jvms_.emplace(pid, Entry{TRY(hotspot::Observer::open(pid))});
    auto& [observer, last] = jvms_.at(pid);
    const auto earlier = std::exchange(last, TRY(observer.observe(request_, last.has_value())));
    observer.rest();
    if (!earlier) return {};
    const Case seen{.runs = {{.jvm = observer.jvm(), .observations = {*earlier, *last}}}};
    view.add(seen.runs.front(), rules::diagnose(seen));
    return {};
  }

  std::optional<Pid> only_;
  Request request_;
  std::map<Pid, Entry> jvms_;
};

std::size_t rows_that_fit(const report::TopView& view) {
  winsize size{};
  if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_row == 0) return kRowsOffTerminal;
  return std::max<std::size_t>(size.ws_row, view.heading_lines() + 1 + kFewestRows) - view.heading_lines() - 1;
}

/// Long lines are cut while it draws. The terminal is as it was afterwards, so nothing needs undoing at Ctrl-C.
Status redraw(Output& output, const report::TopView& view) {
  auto page = output.new_page();
  write(page, view);
  return output.print(fmt::format("\x1b[H\x1b[J\x1b[?7l{}\x1b[?7h", page.take()));
}

Result<Exit> run(CommandLine& line) {
  std::vector<std::string> targets;
  Millis interval = 2_s;
  std::int64_t count = -1;
  std::int64_t rows = 0;
  bool no_stop = false;
  line.positional("PID", targets, "A pid, or part of a main class or jar name; without one, every JVM");
  line.option("--interval", interval, "The time between refreshes");
  line.option("-n,--count", count, "How many tables to show; 0 is no end. Left at -1: no end on a terminal, else one");
  line.option("--rows", rows, "How many threads to show; 0 is what fits the terminal, else 20");
  line.flag("--no-stop", no_stop, "Never hold a thread; a running one then shows no frame");
  auto output = TRY(line.parse());
  if (targets.size() > 1) return fail(Fault::kUsage, "name one JVM, or none to see them all");
  if (interval < kShortestInterval) return fail(Fault::kUsage, "--interval must be at least {}", kShortestInterval);
  if (rows < 0) return fail(Fault::kUsage, "--rows cannot be negative");
  const bool redraws = output.is_terminal() && output.format() == Format::kText;
  if (count < 0) count = redraws ? 0 : 1;

  Watched watched(targets.empty() ? std::nullopt : std::optional(TRY(find_process(targets.front()))),
                  {.may_hold = !no_stop});
  TRY(watched.refresh());
  for (std::int64_t shown = 0; count == 0 || shown < count; ++shown) {
    sleep_for(shown == 0 ? std::min(interval, kLongestFirstWait) : interval);
    auto view = TRY(watched.refresh());
    view.keep_busiest(rows > 0 ? rows : redraws ? rows_that_fit(view) : kRowsOffTerminal);
    TRY(redraws ? redraw(output, view) : output.show(view));
  }
  return Exit::kOk;
}

}  // namespace

extern const Command top{
    .name = "top",
    .rank = 23,
    .summary = "Which threads use the CPU now, and on what?",
    .examples =
        "hotscope top\n"
        "hotscope top 4242 --interval 5s\n"
        "hotscope top shop.jar --count 0 > top.log",
    .run = run,
};

}  // namespace hotscope::cli::commands
