#include <map>
#include <utility>

#include "embedded/flame_graph_page.hpp"
#include "model/json.hpp"
#include "report/diagnosis.hpp"
#include "report/profile.hpp"

namespace hotscope::report {
namespace {

struct Label {
  std::string name;
  std::string kind;  // That of a frame, "thread" or "unfinished".
  HOTSCOPE_FIELDS(name, kind)
};

/// What the page's script reads.
struct FlameData {
  std::string title;
  std::vector<Label> labels;
  std::vector<std::vector<std::int64_t>> stacks;  // The samples, then indexes of labels from the root.
  HOTSCOPE_FIELDS(title, labels, stacks)
};

FlameData flame_data(const ProfileView& view, bool by_thread) {
  FlameData data{.title = describe(view.jvm) + (view.span ? fmt::format(", {}", *view.span) : "")};
  std::map<std::pair<std::string_view, std::string_view>, std::int64_t> indexes;
  for (const auto& stack : view.stacks) {
    auto& path = data.stacks.emplace_back(1, stack.samples.value);
    const auto add = [&](std::string_view name, std::string_view kind) {
      const auto [entry, is_new] = indexes.try_emplace({name, kind}, std::ssize(data.labels));
      if (is_new) data.labels.push_back({printable(name), std::string(kind)});
      path.push_back(entry->second);
    };
    if (by_thread && !stack.thread.empty()) add(stack.thread, "thread");
    if (!stack.stack_ends.empty()) add(stack.stack_ends, "unfinished");
    for (auto frame = stack.frames.rbegin(); frame != stack.frames.rend(); ++frame)
      add(view.frames[*frame].name, name_of(view.frames[*frame].kind));
  }
  return data;
}

}  // namespace

std::string to_flame_graph(const ProfileView& view, bool by_thread) {
  constexpr std::string_view kPlaceholder = "@DATA@";
  const auto page = embedded::flame_graph_page().front().content;
  std::string html(before(page, kPlaceholder));
  for (const char c : to_json(flame_data(view, by_thread))) {
    if (c == '<') {
      html += "\\u003c";  // Or a name could end the element that holds the data.
    } else {
      html += c;
    }
  }
  return html.append(after(page, kPlaceholder));
}

}  // namespace hotscope::report
