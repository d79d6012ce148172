#include "report/profile.hpp"

#include <csignal>
#include <random>

#include "base/clock.hpp"
#include "cli/open_jvm.hpp"
#include "cli/source.hpp"
#include "cli/status_line.hpp"
#include "cli/thread_filter.hpp"
#include "hotspot/stacks/sampler.hpp"

namespace hotscope::cli::commands {
namespace {

constexpr Millis kShortestInterval = 1_ms;
constexpr Millis kLongestInterval = 1_s;

volatile std::sig_atomic_t interrupted = 0;

struct Options {
  std::vector<std::string> targets;
  Millis duration = 10_s;
  Millis interval = 10_ms;
  bool no_stop = false;
  std::function<bool(const Thread&)> wants;
};

Result<report::ProfileView> sample(const Options& options) {
  if (options.interval < kShortestInterval || options.interval > kLongestInterval) {
    return fail(Fault::kUsage, "--interval must be from {} to {}", kShortestInterval, kLongestInterval);
  }
  if (options.no_stop) return fail(Fault::kUsage, "a sample holds its thread for an instant, which --no-stop forbids");
  auto observer = TRY(open_jvm(options.targets.front()));
  const auto* process = observer.vm().process();
  if (process == nullptr)
    return fail(Fault::kUsage, "a core is one moment; `hotscope threads --native` shows its stacks");
  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, [](int /*signal*/) { interrupted = 1; });

  hotspot::Sampler sampler(observer.vm(), options.interval, options.wants);
  SampleTable table;
  TRY(sampler.sample(table));
  const auto cpu_at_start = TRY(process->stat()).cpu;
  const auto start = monotonic_now();
  // Uneven steps cannot fall in with a timer of the application.
  std::minstd_rand random(static_cast<unsigned>(start.value));
  std::uniform_real_distribution step(0.5, 1.5);
  Status status;
  std::optional<StatusLine> progress(0_ms);
  if (!progress->is_visible())
    tell_user(fmt::format("sampling for {}; Ctrl-C ends it early and keeps the samples", options.duration));
  while (status && interrupted == 0 && monotonic_now() - start < options.duration) {
    const auto next = monotonic_now() + options.interval * step(random);
    status = sampler.sample(table);
    if (progress->is_due()) {
      progress->show(fmt::format("{:.0f} s of {}, {}. Ctrl-C keeps them.", seconds(monotonic_now() - start),
                                 options.duration, counted(table.samples().value, "sample")));
    }
    sleep_for(next - monotonic_now());
  }
  progress.reset();
  if (!status && table.samples() == Count{}) return tl::unexpected(status.error());
  if (!status) tell_user(status.error().message);

  auto view = report::summarise(observer.jvm(), std::move(table));
  view.span = monotonic_now() - start;
  view.interval = options.interval;
  if (const auto stat = process->stat()) view.cpu = stat->cpu - cpu_at_start;
  return view;
}

Result<report::ProfileView> read_files(const Options& options) {
  const auto seen = TRY(read_case({.targets = options.targets}, {}));
  return view_of(seen, [&](const Series& run) -> Result<report::ProfileView> {
    const auto profile = TRY(run.latest(&Observation::profile));
    SampleTable table;
    for (const auto& stack : profile->stacks) {
      if (options.wants({.name = stack.thread})) table.add(stack);
    }
    auto view = report::summarise(run.jvm, std::move(table));
    view.span = profile->span;
    view.interval = profile->interval;
    return view;
  });
}

Result<Exit> run(CommandLine& line) {
  Options options;
  ThreadFilter filter;
  bool by_thread = false;
  line.positional("TARGET", options.targets, "A pid, part of a main class or jar name, or a file that holds a profile");
  line.option("-d,--duration,--window", options.duration, "How long to sample");
  line.option("--interval", options.interval, "The CPU time that one sample stands for");
  line.flag("--by-thread", by_thread, "Put each thread's name at the root of collapsed stacks and the flame graph");
  filter.declare(line);
  line.flag("--no-stop", options.no_stop, "Never hold a thread; a live JVM then cannot be sampled");
  auto output = TRY(line.parse({Format::kText, Format::kJson, Format::kHtml, Format::kCollapsed}));
  options.wants = TRY(filter.predicate());

  const bool is_jvm = options.targets.size() == 1 && names_jvm(options.targets.front());
  const auto view = TRY(is_jvm ? sample(options) : read_files(options));
  switch (output.format()) {
    case Format::kHtml:
      TRY(output.print(report::to_flame_graph(view, by_thread)));
      break;
    case Format::kCollapsed:
      TRY(output.print(report::to_collapsed(view, by_thread)));
      break;
    default:
      TRY(output.show(view));
  }
  return Exit::kOk;
}

}  // namespace

extern const Command profile{
    .name = "profile",
    .rank = 24,
    .summary = "Where does the CPU go, the VM's own threads included?",
    .examples =
        "hotscope profile 4242\n"
        "hotscope profile 4242 --duration 1m --format html -o flames.html\n"
        "hotscope profile shop.jar --name 'C2 Compiler' --format collapsed",
    .run = run,
};

}  // namespace hotscope::cli::commands
