#include "formats/logs/gc_lines.hpp"

#include <algorithm>
#include <utility>

#include "formats/logs/arguments.hpp"
#include "formats/text/scanner.hpp"

namespace hotscope::formats {
namespace {

constexpr std::size_t kLongestCause = 60;
constexpr int kMostLinesOfAnEntry = 100;

/// What follows "GC(7) ", and generational ZGC's "Y: ".
std::string_view after_id(std::string_view message) {
  auto text = Scanner(after(message, ")")).rest();
  if (text.size() > 3 && text[1] == ':') text.remove_prefix(3);
  return text;
}

/// The next "(words)" of `text`, which may be "(System.gc())".
std::string_view take_parenthesis(std::string_view& text) {
  take_until(text, '(');
  const auto size = text.starts_with("System.gc()") ? std::string_view("System.gc()").size() : text.find(')');
  const auto words = text.substr(0, size);
  text.remove_prefix(words.size());
  return words.substr(0, kLongestCause);
}

/// G1 puts the kind of pause before the cause.
std::string_view cause_in(std::string_view text) {
  for (;;) {
    const auto words = take_parenthesis(text);
    if (words.empty() || !is_letter(words.front())) return {};
    if (words != "Normal" && words != "Concurrent Start" && !words.ends_with("Mixed")) return words;
  }
}

/// The "5.780ms" or "0.034s" that ends a line.
std::optional<Millis> closing_time(std::string_view text) {
  Scanner in(text.substr(text.rfind(' ') + 1));
  const auto number = in.decimal();
  if (number && in.rest() == "ms") return Millis{*number};
  return number && in.rest() == "s" ? std::optional(from_seconds(*number)) : std::nullopt;
}

bool is_z_cycle(std::string_view text) {
  return text.starts_with("Garbage Collection (") || text.starts_with("Major Collection (") ||
         text.starts_with("Minor Collection (");
}

bool is_shenandoah_phase(std::string_view text) {
  return text.starts_with("Concurrent reset") || text.starts_with("Concurrent cleanup");
}

}  // namespace

bool GcLines::is_unified_result(std::string_view message) {
  if (!message.starts_with("GC(")) return message.starts_with("Allocation Stall (");
  const auto text = after_id(message);
  return text.starts_with("Pause ") || text.starts_with("Metaspace: ") || is_z_cycle(text) || is_shenandoah_phase(text);
}

void GcLines::take_unified(std::string_view message, const Stamp& stamp) {
  const auto text = after_id(message);
  if (!message.starts_with("GC(")) {
    history_.add_stall();
  } else if (text.starts_with("Pause ")) {
    take_pause(text, stamp);
  } else if (is_z_cycle(text)) {
    take_z_cycle(text, stamp);
  } else if (is_shenandoah_phase(text)) {
    take_shenandoah_phase(Scanner(message.substr(3)).integer().value_or(0), text, stamp);
  } else if (Scanner in(text); in.skip_past("->")) {
    metaspace_ = scan_size(in);
  }
}

/// "12M->11M(46M)", or ZGC's "6M(12%)->12M(25%)".
void GcLines::read_sizes(std::string_view text, Collection& collection) {
  const auto arrow = text.find("->");
  if (arrow == std::string_view::npos) return;
  Scanner in(text.substr(text.rfind(' ', arrow) + 1));
  const auto used_before = scan_size(in);
  if (!used_before || !in.skip_past("->")) return;
  const auto used_after = scan_size(in);
  if (!used_after || !in.accept("(")) return;
  const auto capacity = scan_size(in);
  if (!capacity) return;
  collection.used_before = used_before;
  collection.used_after = used_after;
  if (in.accept(")")) {
    largest_capacity_ = std::max(largest_capacity_, *capacity);
  } else if (const auto percent = static_cast<double>(capacity->value); in.accept("%)") && percent >= 1) {
    // The percentage is rounded, so this errs on the small side.
    largest_capacity_ = std::max(largest_capacity_, *used_after * (100 / std::min(percent + 1, 100.0)));
  }
}

void GcLines::take_pause(std::string_view text, const Stamp& stamp) {
  const auto clock = stamp.clock();
  const auto took = closing_time(text);
  if (!took) return;
  if (text.starts_with("Pause Mark Start") && clock) z_cycle_started_ = *clock - *took;
  Collection pause{.started = clock.value_or(0_ms) - *took, .took = *took};
  pause.full = text.starts_with("Pause Full") || text.starts_with("Pause Degenerated");
  read_sizes(text, pause);
  // A pause without sizes is a step of a concurrent cycle.
  if (!pause.used_after) return;
  if (!text.starts_with("Pause Degenerated")) pause.cause = cause_in(text);
  flush();
  add(pause, clock.has_value());
}

void GcLines::take_z_cycle(std::string_view text, const Stamp& stamp) {
  gc_.collector = "ZGC";
  const auto clock = stamp.clock();
  Collection cycle{.concurrent = true, .full = !text.starts_with("Minor"), .cause = std::string(cause_in(text))};
  read_sizes(text, cycle);
  if (!cycle.used_after) {
    z_cycle_started_ = clock;
    return;
  }
  // Before JDK 21 only gc* logs say when a cycle began.
  const auto started = std::exchange(z_cycle_started_, std::nullopt);
  cycle.took = closing_time(text).value_or(started && clock ? std::max(*clock - *started, 0_ms) : 0_ms);
  cycle.started = clock.value_or(0_ms) - cycle.took;
  add(cycle, clock.has_value());
}

/// A cycle starts with a reset, and the last of its cleanups gives the heap's final size.
void GcLines::take_shenandoah_phase(std::int64_t id, std::string_view text, const Stamp& stamp) {
  gc_.collector = "Shenandoah";
  const auto clock = stamp.clock();
  const auto took = closing_time(text);
  if (!took) return;
  if (shenandoah_cycle_ && shenandoah_cycle_->id != id) flush();
  if (!clock) return;
  if (!shenandoah_cycle_) shenandoah_cycle_ = Cycle{id, {.started = *clock - *took, .concurrent = true, .full = true}};
  auto& cycle = shenandoah_cycle_->collection;
  cycle.took = std::max(*clock - cycle.started, 0_ms);
  if (text.starts_with("Concurrent cleanup")) read_sizes(text, cycle);
}

bool GcLines::starts_bracketed(std::string_view message) {
  if (message.starts_with("[Full GC")) return true;
  Scanner in(message);
  if (!in.accept("[GC")) return false;
  const auto rest = in.rest();
  return rest.empty() || !is_letter(rest.front()) || rest.starts_with("pause") || rest.starts_with("remark") ||
         rest.starts_with("cleanup");
}

void GcLines::start_bracketed(std::string_view message, const Stamp& stamp) {
  flush();
  const auto clock = stamp.clock();
  const auto title = before(message.substr(1), "[");
  entry_ = {.started = clock.value_or(0_ms), .full = title.starts_with("Full"), .cause = std::string(cause_in(title))};
  if (entry_.cause == "System") entry_.cause = "System.gc()";
  entry_is_timed_ = clock.has_value();
  depth_ = 0;
  lines_left_ = kMostLinesOfAnEntry;
  scan_brackets(message);
}

bool GcLines::continue_bracketed(std::string_view text) {
  if (lines_left_ == 0) return false;
  if (depth_ > 0) {
    --lines_left_;
    if (!contains(text, " secs]") && !contains(text, "[CMS")) return false;
    scan_brackets(text);
    return true;
  }
  if (!text.starts_with("[Eden: ")) return false;
  read_sizes(after(text, "Heap: "), entry_);
  return true;
}

/// The whole heap's sizes and the pause's length are those inside the outermost brackets alone.
void GcLines::scan_brackets(std::string_view text) {
  for (std::size_t from = 0, at = 0; at < text.size(); ++at) {
    if (text[at] != '[' && text[at] != ']') continue;
    const auto piece = text.substr(from, at - from);
    from = at + 1;
    if (depth_ == 1) read_sizes(piece, entry_);
    if (text[at] == '[') {
      const auto inner = text.substr(from);
      entry_.full |= inner.starts_with("Tenured") || (inner.starts_with("CMS") && !inner.starts_with("CMS-"));
      ++depth_;
      continue;
    }
    if (Scanner in(piece); in.accept("Metaspace:") && in.skip_past("->")) metaspace_ = scan_size(in);
    if (--depth_ > 0) continue;
    Scanner in(piece.substr(std::min(piece.rfind(", ") + 1, piece.size())));
    const auto took = in.decimal();
    entry_is_whole_ = took && in.accept("secs");
    entry_.took = from_seconds(took.value_or(0));
    return;
  }
}

void GcLines::add(const Collection& collection, bool timed) {
  ++count_.value;
  if (!collection.cause.empty()) gc_.cause = collection.cause;
  if (!collection.concurrent) gc_.paused = gc_.paused.value_or(0_ms) + collection.took;
  if (timed) history_.add(collection);
}

void GcLines::flush() {
  if (std::exchange(entry_is_whole_, false)) add(entry_, entry_is_timed_);
  lines_left_ = 0;
  if (shenandoah_cycle_) add(std::exchange(shenandoah_cycle_, std::nullopt)->collection, true);
}

std::optional<Gc> GcLines::finish() {
  flush();
  if (count_ == Count{0}) return std::nullopt;
  // A heap that is short of room has grown to its limit.
  if (!gc_.heap_limit && largest_capacity_ > ByteCount{0}) gc_.heap_limit = largest_capacity_;
  gc_.stretches = history_.stretches();
  return gc_;
}

}  // namespace hotscope::formats
