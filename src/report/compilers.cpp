#include "report/compilers.hpp"

#include <algorithm>

#include "report/diagnosis.hpp"

namespace hotscope::report {
namespace {

constexpr std::size_t kTreeLines = 14;
constexpr std::size_t kLinesPerCaller = 6;

template <class T>
std::string or_reason(const Part<T>& part, std::string_view text) {
  return part ? std::string(text) : "not read: " + part.reason();
}

/// One line for a callee: all its calls from one caller together, with what they inline in turn.
struct Branch {
  std::size_t first;
  std::int64_t calls;
  std::int64_t methods;
};

std::vector<Branch> heaviest_callees(const InlineTree& tree, const std::vector<std::size_t>& sizes,
                                     std::size_t caller) {
  std::map<MethodId, Branch> by_method;
  for (auto i = caller + 1; i < caller + sizes[caller]; i += sizes[i]) {
    auto& branch = by_method.try_emplace(tree[i].method, Branch{i, 0, 0}).first->second;
    if (sizes[i] > sizes[branch.first]) branch.first = i;
    ++branch.calls;
    branch.methods += static_cast<std::int64_t>(sizes[i]);
  }
  std::vector<Branch> branches;
  for (const auto& entry : by_method) branches.push_back(entry.second);
  std::stable_sort(branches.begin(), branches.end(),
                   [](const Branch& a, const Branch& b) { return a.methods > b.methods; });
  return branches;
}

void write_heavy_branches(Page& page, const InlineTree& tree) {
  const auto sizes = subtree_sizes(tree);
  std::size_t lines = 0;
  for (std::vector<Branch> pending{{0, 1, std::ssize(tree)}}; !pending.empty() && lines < kTreeLines; ++lines) {
    const auto branch = pending.back();
    pending.pop_back();
    const auto& inlined = tree[branch.first];
    page.item_verbatim("",
                       fmt::format("{:>7}  {:{}}{}{}", Count{branch.methods}, "", std::clamp(inlined.depth, 0, 40) * 2,
                                   inlined.method.name, branch.calls > 1 ? fmt::format(" x{}", branch.calls) : ""));
    if (inlined.method.name.starts_with("java.lang.invoke.")) continue;
    auto callees = heaviest_callees(tree, sizes, branch.first);
    callees.resize(std::min(callees.size(), kLinesPerCaller));
    pending.insert(pending.end(), callees.rbegin(), callees.rend());
  }
}

void write_tree(Page& page, const InlineTree& tree, bool whole) {
  page.item("Inlines",
            counted(std::ssize(tree) - 1, "method") +
                (whole || tree.size() < 2 ? "" : "; the largest branches, with their sizes (--full-tree shows all):"));
  if (tree.size() < 2) return;
  if (!whole) return write_heavy_branches(page, tree);
  for (const auto& [method, depth, bci, overloaded] : tree) {
    page.item_verbatim("", fmt::format("{:{}}{}{}", "", std::clamp(depth, 0, 200) * 2,
                                       bci ? fmt::format("@{} ", *bci) : "", with_parameters(method)));
  }
}

void write_task(Page& page, const CompileTask& task, bool whole_tree) {
  std::vector<std::string> facts{fmt::format("id {}", task.id)};
  if (task.tier) facts.push_back(fmt::format("tier {}", *task.tier));
  if (task.osr_bci) facts.push_back(fmt::format("on-stack replacement at bytecode {}", *task.osr_bci));
  if (task.bytecode) facts.push_back(counted(task.bytecode->value, "byte") + " of bytecode");
  page.item_verbatim("Task", task.method.name + task.method.signature, Style::kBold);
  page.item("", join(facts, ", "));
  for (const auto mark : task.marks) page.item("Mark", in_plain_words(mark));
  const auto fact = [&](std::string_view label, const auto& part, std::string_view prefix) {
    if (part || !part.reason().empty()) page.item(label, or_reason(part, std::string(prefix) + or_dash(part)));
  };
  fact("Running", task.age, task.age_is_lower_bound ? "at least " : "");
  fact("Arenas", task.arena, "");
  if (task.tier != 4) return;
  fact("Nodes", task.nodes, "");
  if (task.inline_tree) write_tree(page, *task.inline_tree, whole_tree);
  if (!task.inline_tree.reason().empty()) page.item("Inlines", or_reason(task.inline_tree, ""));
}

void write_thread(Page& page, const CompilersView::Entry& entry, bool whole_tree) {
  const auto& thread = entry.thread;
  page.add(describe(Thread{.name = thread.name, .tid = thread.tid}), Style::kBold);
  if (thread.recent_cpu) page.add(fmt::format("  {} CPU", *thread.recent_cpu));
  if (thread.cpu) page.add(fmt::format("  {} of CPU in all", *thread.cpu));
  page.add(thread.busy == false ? "  idle" : "").end_line();
  if (thread.task) write_task(page, *thread.task, whole_tree);
  if (!thread.task.reason().empty()) page.item("Task", or_reason(thread.task, ""));
  if (!entry.phase.empty()) page.item("Phase", entry.phase);
  if (!thread.frames.reason().empty()) page.item("Stack", or_reason(thread.frames, ""));
  std::string_view label = "Stack";
  if (thread.frames) {
    for (const auto& frame : *thread.frames) page.item_verbatim(std::exchange(label, {}), describe(frame));
  }
  page.end_line();
}

}  // namespace

Result<CompilersView> compilers_view(const Series& run) {
  const auto seen = TRY(run.all(&Observation::compilers));
  const auto span = time_between(*seen.front().at, *seen.back().at);
  CompilersView view{.jvm = run.jvm, .queues = seen.back()->queues};
  for (auto thread : seen.back()->threads) {
    for (const auto& earlier : seen.front()->threads) {
      if (span > 0_ms && earlier.tid == thread.tid && earlier.cpu && thread.cpu) {
        thread.recent_cpu = Share{std::min((*thread.cpu - *earlier.cpu) / *span, 1.0)};
      }
    }
    const std::string phase(thread.frames ? compiler_phase(*thread.frames).value_or("") : "");
    view.threads.push_back({std::move(thread), phase});
  }
  for (const auto& one : seen) {
    view.longest_finished.insert(view.longest_finished.end(), one->longest_finished.begin(),
                                 one->longest_finished.end());
  }
  return view;
}

void write(Page& page, const CompilersView& view, bool whole_trees) {
  for (const auto& entry : view.threads) write_thread(page, entry, whole_trees);
  if (view.threads.empty() && view.longest_finished.empty()) page.line("No compiler thread was seen.");
  if (view.queues) {
    for (const auto& [compiler, length] : *view.queues)
      page.line("{} queue: {}", compiler, counted(length.value, "task"));
  } else if (!view.queues.reason().empty()) {
    page.line("Queues: {}", or_reason(view.queues, ""));
  }
  std::vector<Row> rows;
  for (const auto& [task, started, failure] : view.longest_finished) {
    rows.push_back(
        {or_dash(task.age), or_dash(started), std::to_string(task.id), or_dash(task.tier), task.method.name, failure});
  }
  if (rows.empty()) return;
  page.heading("The longest compiles that ended");
  page.table({{"TOOK", true}, {"AT", true}, {"ID", true}, {"TIER", true}, {"METHOD"}, {"FAILURE"}}, rows);
}

}  // namespace hotscope::report
