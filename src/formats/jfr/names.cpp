#include "formats/jfr/names.hpp"

namespace hotscope::formats::jfr {
namespace {

FrameKind kind_named(std::string_view type) {
  if (type == "Interpreted") return FrameKind::kInterpreted;
  if (type == "Inlined") return FrameKind::kInlined;
  if (type == "JIT compiled" || type == "C1 compiled") return FrameKind::kCompiled;
  return type == "C++" || type == "Kernel" ? FrameKind::kNative : FrameKind::kJava;
}

}  // namespace

std::string thread_name(const Value& thread) {
  const auto record = thread.record();
  auto name = record["javaName"].text();
  return name.empty() ? record["osName"].text() : name;
}

std::string class_name(const Value& type) { return external_class_name(type.record()["name"].text()); }

MethodId method_of(const Value& method) {
  const auto record = method.record();
  const auto name = record["name"].text();
  if (name.empty()) return {};
  return make_method_id(record["type"].record()["name"].text(), name, record["descriptor"].text());
}

std::vector<Frame> Stacks::frames(const Value& stack, std::size_t most) {
  std::vector<Frame> frames;
  for (const auto& record : stack.record()["frames"].records(most)) {
    const auto type = record["type"];
    const auto method = record["method"];
    const auto [kind, new_kind] = kinds_.try_emplace(type.key());
    if (new_kind) kind->second = kind_named(type.text());
    const auto [name, new_name] = names_.try_emplace(method.key());
    if (new_name) {
      // async-profiler writes a C++ function as a method of its library.
      const auto id = method_of(method);
      const bool native = kind->second == FrameKind::kNative || id.signature == "()L;" || id.holder().empty();
      name->second = native ? std::string(id.member()) : id.name;
    }
    auto& frame = frames.emplace_back(Frame{.name = name->second, .kind = kind->second});
    if (frame.kind == FrameKind::kJava && !contains(frame.name, "::")) frame.kind = FrameKind::kNative;
    if (const auto line = record["lineNumber"].integer(); line > 0) frame.line = static_cast<std::int32_t>(*line);
  }
  return frames;
}

}  // namespace hotscope::formats::jfr
