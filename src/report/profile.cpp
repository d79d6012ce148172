#include "report/profile.hpp"

#include <algorithm>
#include <map>
#include <span>
#include <unordered_map>

#include "base/first.hpp"
#include "report/diagnosis.hpp"

namespace hotscope::report {
namespace {

constexpr std::size_t kMostThreadsShown = 8;
constexpr std::size_t kMostFunctionsShown = 15;
constexpr std::size_t kMostFramesShown = 12;

using Tally = std::map<std::string_view, Count>;

std::vector<std::pair<std::string_view, Count>> largest_first(const Tally& tally) {
  std::vector<std::pair<std::string_view, Count>> sorted(tally.begin(), tally.end());
  std::stable_sort(sorted.begin(), sorted.end(), [](const auto& a, const auto& b) { return a.second > b.second; });
  return sorted;
}

std::vector<FunctionCost> function_costs(const ProfileView& view) {
  struct Cost {
    Count self;
    Count total;
    Tally callers;
    const IndexedStack* counted_in = nullptr;  // A recursive function counts once a stack.
  };
  std::unordered_map<std::string_view, Cost> costs;
  for (const auto& stack : view.stacks) {
    if (stack.frames.empty()) continue;
    auto& top = costs[view.frames[stack.frames.front()].name];
    top.self += stack.samples;
    const auto caller = std::find_if(stack.frames.begin() + 1, stack.frames.end(),
                                     [&](auto index) { return view.frames[index].is_java(); });
    if (caller != stack.frames.end()) top.callers[view.frames[*caller].name] += stack.samples;
    for (const auto index : stack.frames) {
      auto& cost = costs[view.frames[index].name];
      if (std::exchange(cost.counted_in, &stack) != &stack) cost.total += stack.samples;
    }
  }
  std::vector<FunctionCost> functions;
  for (const auto& [name, cost] : costs) {
    const auto caller = cost.callers.empty() ? "" : largest_first(cost.callers).front().first;
    functions.push_back({std::string(name), cost.self, cost.total, std::string(caller)});
  }
  std::sort(functions.begin(), functions.end(), [](const auto& a, const auto& b) {
    return std::tie(b.self, b.total, a.name) < std::tie(a.self, a.total, b.name);
  });
  return functions;
}

void write_hottest_stack(Page& page, const ProfileView& view, const IndexedStack& stack) {
  page.heading(fmt::format("Hottest stack, {} of the samples", Share{stack.samples / view.samples}));
  for (const auto index : first_of(stack.frames, kMostFramesShown)) page.line("  {}", view.frames[index].name);
  if (stack.frames.size() > kMostFramesShown) page.line("  ... {} more", stack.frames.size() - kMostFramesShown);
  page.end_line();
}

void write_unfinished(Page& page, const ProfileView& view) {
  Tally reasons;
  for (const auto& stack : view.stacks) {
    if (!stack.stack_ends.empty()) reasons[stack.stack_ends] += stack.samples;
  }
  const auto [reason, samples] = largest_first(reasons).front();
  page.line("{} of them lack a whole stack; for {}: {}.", view.unfinished, samples, reason);
}

/// The format has no escapes, so its separator cannot stay in a name.
std::string collapsed_name(std::string_view name) {
  auto text = printable(name);
  std::replace(text.begin(), text.end(), ';', ',');
  return text;
}

}  // namespace

ProfileView summarise(Jvm jvm, SampleTable table) {
  ProfileView view{
      .jvm = std::move(jvm), .samples = table.samples(), .frames = table.frames(), .stacks = table.take_stacks()};
  Tally threads;
  for (const auto& stack : view.stacks) {
    if (!stack.stack_ends.empty()) view.unfinished += stack.samples;
    if (!stack.thread.empty()) threads[stack.thread] += stack.samples;
  }
  for (const auto& [name, samples] : largest_first(threads)) view.threads.push_back({std::string(name), samples});
  view.functions = function_costs(view);
  return view;
}

void write(Page& page, const ProfileView& view) {
  const auto share = [&](Count samples) { return to_text(Share{samples / view.samples}); };
  std::vector<Row> rows;
  for (const auto& function : first_of(view.functions, kMostFunctionsShown)) {
    if (function.self.value > 0)
      rows.push_back({share(function.self), share(function.total), function.name, function.caller});
  }
  if (!rows.empty()) {
    page.table({{"SELF", true}, {"TOTAL", true}, {"FUNCTION"}, {"MOSTLY UNDER"}}, rows);
    page.end_line();
  }
  rows.clear();
  for (const auto& thread : first_of(view.threads, kMostThreadsShown))
    rows.push_back({share(thread.samples), thread.name});
  if (!rows.empty()) {
    page.table({{"SHARE", true}, {"THREAD"}}, rows);
    page.end_line();
  }
  const auto hottest = std::find_if(view.stacks.begin(), view.stacks.end(), [](auto& s) { return !s.frames.empty(); });
  if (hottest != view.stacks.end()) write_hottest_stack(page, view, *hottest);

  page.add(fmt::format("{}: {}", describe(view.jvm), counted(view.samples.value, "sample")));
  if (view.span) page.add(fmt::format(" in {}", *view.span));
  if (view.interval) page.add(fmt::format(", one for each {} of CPU time", *view.interval));
  if (view.cpu) page.add(fmt::format("; the JVM used {} in all", *view.cpu));
  page.add(".").end_line();
  if (view.unfinished.value > 0) write_unfinished(page, view);
}

std::string to_collapsed(const ProfileView& view, bool by_thread) {
  std::vector<std::string> frame_names;
  for (const auto& frame : view.frames) frame_names.push_back(collapsed_name(frame.name));
  std::map<std::string, Count> lines;
  for (const auto& stack : view.stacks) {
    std::vector<std::string> names;
    if (by_thread && !stack.thread.empty()) names.push_back("[" + collapsed_name(stack.thread) + "]");
    if (!stack.stack_ends.empty()) names.push_back("[" + collapsed_name(stack.stack_ends) + "]");
    for (auto frame = stack.frames.rbegin(); frame != stack.frames.rend(); ++frame) {
      names.push_back(frame_names[*frame]);
    }
    lines[join(names, ";")] += stack.samples;
  }
  std::string text;
  for (const auto& [line, samples] : lines) text += fmt::format("{} {}\n", line, samples.value);
  return text;
}

}  // namespace hotscope::report
