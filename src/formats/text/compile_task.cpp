#include "formats/text/compile_task.hpp"

#include "formats/text/scanner.hpp"

namespace hotscope::formats {

std::optional<CompileTask> parse_compile_task(std::string_view text) {
  Scanner in(text);
  const auto id = in.integer();
  if (!id) return std::nullopt;
  CompileTask task{.id = *id};
  std::string marks;
  auto word = in.word();
  for (; !word.empty() && word.find_first_not_of("%s!bn") == std::string_view::npos; word = in.word()) marks += word;
  task.marks = parse_compile_marks(marks);
  if (word.size() == 1 && (is_digit(word.front()) || word == "-")) {
    task.tier = Scanner(word).small_integer();
    word = in.word();
  }
  const auto holder = before(word, "::");
  const auto member = after(word, "::");
  if (holder.empty() || member.empty()) return std::nullopt;
  const auto name = before(member, "(");
  task.method = make_method_id(holder, name, member.substr(name.size()));
  if (in.accept("@")) task.osr_bci = in.small_integer();
  const auto size = in.accept("(") ? in.integer() : std::nullopt;
  if (size && in.accept("bytes")) task.bytecode = ByteCount{*size};
  return task;
}

}  // namespace hotscope::formats
