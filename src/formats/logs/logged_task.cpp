#include "formats/logs/logged_task.hpp"

#include <algorithm>
#include <array>

namespace hotscope::formats {
namespace {

constexpr std::size_t kMostNodes = 20'000;
constexpr std::size_t kMostDeclaredText = 8 << 20;
constexpr std::size_t kLongestSignature = 1024;
constexpr std::size_t kMostTreeText = 4 << 20;

}  // namespace

LoggedTask::LoggedTask(const LogElement& task) : latest_(task.stamp().value_or(0_ms)) {
  constexpr std::int32_t kTopTier = 4;  // The log leaves it out.
  compile_.started = task.stamp();
  compile_.task = {.id = task.number("compile_id").value_or(0),
                   .tier = task.number("level").value_or(kTopTier),
                   .osr_bci = task.number("osr_bci"),
                   .method = task.method()};
  if (const auto size = task.number("bytes")) compile_.task.bytecode = ByteCount{*size};
  if (compile_.task.osr_bci) compile_.task.marks.push_back(CompileMark::kOsr);
}

void LoggedTask::take(const LogElement& element) {
  const auto tag = element.tag();
  if (const auto stamp = element.stamp()) latest_ = std::max(latest_, *stamp);
  if (tag == "failure") compile_.failure = element.decoded("reason");
  if (tag == "task_done" && element["success"] == "1") compile_.failure.clear();
  if (compile_.task.tier < 4 || too_large_) return;

  if (tag == "bc") {
    bci_ = element.number("bci");
  } else if (tag == "klass" || tag == "method" || tag == "type") {
    declared_size_ += element.text().size() + sizeof(std::string) * 2;
    declarations_[element.number("id").value_or(0)] = element.text();
  } else if (tag == "parse") {
    enter(element.number("method").value_or(0));
  } else if (tag == "/parse" && !parsing_.empty()) {
    bci_ = nodes_[parsing_.back()].caller_bci;
    parsing_.pop_back();
  } else if (tag == "late_inline" || tag == "/late_inline") {
    in_late_inline_ = tag == "late_inline";
    if (in_late_inline_) late_path_.clear();
  } else if (tag == "jvms" && in_late_inline_) {
    late_path_.emplace_back(element.number("method").value_or(0), element.number("bci"));
  } else if (tag == "phase" && (element["name"] == "optimizer" || element["name"] == "parse")) {
    late_path_.clear();
  } else if (tag == "phase_done" && element.number("nodes")) {
    compile_.task.nodes = Count{*element.number("nodes")};
  }
  too_large_ = nodes_.size() >= kMostNodes || late_path_.size() >= kMostNodes || declared_size_ >= kMostDeclaredText;
}

std::size_t LoggedTask::late_caller() const {
  std::size_t node = 0;
  for (auto step = late_path_.rbegin(); std::next(step) != late_path_.rend(); ++step) {
    const auto child = children_.find({node, step->second, std::next(step)->first});
    if (child == children_.end()) break;
    node = child->second;
  }
  return node;
}

void LoggedTask::enter(Ident method) {
  if (parsing_.empty() && (late_path_.empty() || nodes_.empty())) {
    // The task's own method. C2 starts over when it has to give up an optimization.
    nodes_.assign(1, {.method = method});
    children_.clear();
    parsing_.push_back(0);
    return;
  }
  const bool late = parsing_.empty();
  const auto caller = late ? late_caller() : parsing_.back();
  const auto bci = late ? late_path_.front().second : bci_;
  if (late) late_path_.resize(1);
  nodes_[caller].children.push_back(nodes_.size());
  children_[{caller, bci, method}] = nodes_.size();
  parsing_.push_back(nodes_.size());
  nodes_.push_back({.method = method, .caller_bci = bci});
}

std::string LoggedTask::descriptor(Ident type) const {
  constexpr std::array<std::string_view, 9> kPrimitives{"byte", "char",  "double",  "float", "int",
                                                        "long", "short", "boolean", "void"};
  const auto declared = declarations_.find(type);
  if (declared == declarations_.end()) return "?";
  const LogElement element(declared->second);
  auto name = element.decoded("name");
  const auto* const primitive = std::find(kPrimitives.begin(), kPrimitives.end(), name);
  if (element.tag() == "type" && primitive != kPrimitives.end()) return {"BCDFIJSZV"[primitive - kPrimitives.begin()]};
  std::replace(name.begin(), name.end(), '.', '/');
  return name.starts_with('[') ? name : "L" + name + ";";
}

MethodId LoggedTask::method(Ident ident) const {
  const auto declared = declarations_.find(ident);
  if (declared == declarations_.end()) return {};
  const LogElement element(declared->second);
  const auto holder = declarations_.find(element.number("holder").value_or(0));
  if (holder == declarations_.end()) return {};
  std::string signature = "(";
  for (const auto type : split(element["arguments"], ' ')) {
    if (signature.size() <= kLongestSignature) signature += descriptor(parse_number<Ident>(type).value_or(0));
  }
  signature += ")" + descriptor(element.number("return").value_or(0));
  if (contains(signature, "?") || signature.size() > kLongestSignature) signature.clear();
  return make_method_id(LogElement(holder->second).decoded("name"), element.decoded("name"), signature);
}

FinishedCompile LoggedTask::result() const {
  auto compile = compile_;
  compile.task.age = took();
  if (nodes_.empty()) return compile;
  InlineTree tree;
  std::unordered_map<Ident, MethodId> methods;
  std::size_t text_size = 0;
  for (std::vector<std::pair<std::size_t, std::int32_t>> pending{{0, 0}};
       !pending.empty() && text_size < kMostTreeText;) {
    const auto [index, depth] = pending.back();
    pending.pop_back();
    const auto& node = nodes_[index];
    if (!methods.contains(node.method)) methods[node.method] = method(node.method);
    tree.push_back({.method = methods[node.method], .depth = depth, .caller_bci = node.caller_bci});
    text_size += tree.back().method.name.size() + tree.back().method.signature.size();
    for (auto child = node.children.rbegin(); child != node.children.rend(); ++child)
      pending.emplace_back(*child, depth + 1);
  }
  compile.task.inline_tree = std::move(tree);
  if (too_large_ || text_size >= kMostTreeText) {
    compile.task.inline_tree = Part<InlineTree>::missing("the task is too large for its inlining to be kept");
  }
  return compile;
}

}  // namespace hotscope::formats
