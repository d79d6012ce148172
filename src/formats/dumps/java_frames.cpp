#include "formats/dumps/java_frames.hpp"

#include "formats/text/scanner.hpp"
#include "model/method.hpp"

namespace hotscope::formats {
namespace {

constexpr std::size_t kMostRemembered = 50'000;
constexpr std::size_t kLongestFrame = 2'000;

/// Removes "loader/module@1/" and returns the module. A hidden class has a slash too, before a number.
std::string_view take_module(std::string_view& name) {
  std::string_view module;
  for (auto slash = name.find('/'); slash < name.size() - 1 && !is_digit(name[slash + 1]); slash = name.find('/')) {
    module = take_until(name, '/');
  }
  return module;
}

/// What the Serviceability Agent prints after the parameters.
void read_position(std::string_view text, Frame& frame) {
  if (Scanner in(text); in.skip_past("bci=") || in.skip_past("bci:")) frame.bci = in.small_integer();
  if (Scanner in(text); in.skip_past("line=") || in.skip_past("line:")) frame.line = in.small_integer();
  if (contains(text, "(Interpreted frame")) frame.kind = FrameKind::kInterpreted;
  if (contains(text, "(Compiled frame")) frame.kind = FrameKind::kCompiled;
}

}  // namespace

const Frame* JavaFrames::parse(std::string_view text) {
  if (const auto known = known_.find(text); known != known_.end()) return &known->second;
  if (known_.size() == kMostRemembered) *this = {};
  auto frame = text.size() <= kLongestFrame ? parse_new(text) : std::nullopt;
  return frame ? &known_.emplace(pool_(text).view(), std::move(*frame)).first->second : nullptr;
}

std::optional<Frame> JavaFrames::parse_new(std::string_view text) {
  auto name = before(text, "(");
  if (name.empty() || name.size() == text.size()) return std::nullopt;
  auto module = take_module(name);
  const auto dot = name.rfind('.');
  if (dot == 0 || dot >= name.size() - 1 || contains(name.substr(0, dot), " ")) return std::nullopt;
  Frame frame{.name = pool_(make_method_id(name.substr(0, dot), name.substr(dot + 1)).name)};
  if (!contains(text, ")")) return frame;  // Cut off or wrapped, perhaps within the line number.
  auto place = before(after(text, "("), ")");
  if (const auto more = after(text, ")"); contains(more, "bci") || contains(more, " frame")) {
    read_position(more, frame);
    return frame;
  }
  if (contains(place, "/")) module = take_until(place, '/');
  frame.module = pool_(module);
  if (place == "Native Method") {
    frame.native_method = true;
  } else if (place != "Unknown Source") {
    frame.file = pool_(take_until(place, ':'));
    frame.line = Scanner(place).small_integer();
  }
  return frame;
}

}  // namespace hotscope::formats
