#include "report/threads.hpp"

#include <algorithm>

#include "cli/source.hpp"

namespace hotscope::cli::commands {
namespace {

/// A thread must match one of the names or tids, if any are given.
struct Filter {
  std::vector<std::string> names;
  std::vector<Tid> tids;

  bool operator()(const Thread& thread) const {
    if (names.empty() && tids.empty()) return true;
    const auto is_named = [&](const std::string& part) {
      return contains(thread.name, part) || contains(thread.mounted_name, part);
    };
    const auto has_id = [&](Tid tid) { return thread.tid == tid || thread.inner_tid == tid; };
    return std::any_of(names.begin(), names.end(), is_named) || std::any_of(tids.begin(), tids.end(), has_id);
  }
};

Result<Tid> parse_tid(std::string_view text) {
  const auto number =
      text.starts_with("0x") ? parse_number<std::int32_t>(text.substr(2), 16) : parse_number<std::int32_t>(text);
  if (!number) return fail(Fault::kUsage, "--tid takes a number such as 4242 or 0x1092, not '{}'", text);
  return Tid{*number};
}

/// Moves the latest threads out of `seen`: they can be too many to copy.
Result<report::ThreadsView> take_threads(Case& seen) {
  const auto latest = TRY(view_of(seen, [](const Series& run) { return run.latest(&Observation::threads); }));
  report::ThreadsView view{.taken_at = latest.at->taken_at};
  if (!latest->partial.empty()) tell_user(latest->partial);
  for (auto& run : seen.runs) {
    for (auto& observation : run.observations) {
      if (&observation != latest.at) continue;
      view.jvm = run.jvm;
      view.threads = std::move(observation.threads.edit().threads);
    }
  }
  return view;
}

template <class View>
Result<Exit> show(Output& output, const View& view) {
  if (output.format() == Format::kJson) {
    TRY(output.print(to_json_document(view)));
  } else {
    TRY(report::print(view, [&](std::string_view text) { return output.print(text); }));
  }
  return Exit::kOk;
}

Result<Exit> run(CommandLine& line) {
  TargetOptions options;
  options.declare(line);
  Request request{.subjects = {Subject::kThreads}, .depth = Depth::kDetail};
  Filter filter;
  std::vector<std::string> tids;
  bool group = false;
  line.flag("--native", request.native_frames, "Mix in native frames; this holds sleeping threads too, one at a time");
  line.flag("--group", group, "Show equal stacks once, the most frequent first");
  line.option("--name", "TEXT", filter.names, "Only threads whose name contains this");
  line.option("--tid", "TID", tids, "Only this thread, in decimal or as 0x...");
  auto output = TRY(line.parse());
  for (const auto& tid : tids) filter.tids.push_back(TRY(parse_tid(tid)));

  auto seen = TRY(read_case(options, request));
  auto view = TRY(take_threads(seen));
  const auto total = std::ssize(view.threads);
  std::erase_if(view.threads, std::not_fn(filter));
  if (view.threads.empty()) return fail(Fault::kUnavailable, "no thread matches among {}", counted(total, "thread"));
  return group ? show(output, report::group_by_stack(std::move(view))) : show(output, view);
}

}  // namespace

extern const Command threads{
    .name = "threads",
    .rank = 22,
    .summary = "What is each thread doing?",
    .examples =
        "hotscope threads 4242\n"
        "hotscope threads 4242 --group\n"
        "hotscope threads 4242 --native --name 'C2 Compiler'\n"
        "hotscope threads core.4242 --tid 0x1092",
    .run = run,
};

}  // namespace hotscope::cli::commands
