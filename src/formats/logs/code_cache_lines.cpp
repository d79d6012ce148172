#include "formats/logs/code_cache_lines.hpp"

#include <algorithm>

#include "formats/logs/arguments.hpp"

namespace hotscope::formats {
namespace {

constexpr std::size_t kMostSegments = 8;

bool read_segment(std::string_view text, std::vector<CodeSegment>& segments) {
  Scanner in(text);
  const auto name = before(text.substr(0, 60), ": size=");
  const auto size = in.skip_past(": size=") ? scan_size(in) : std::nullopt;
  const auto used = in.accept("used=") ? scan_size(in) : std::nullopt;
  if (!size || !used) return false;
  // After the segments, newer JDKs print their sum.
  if (name == "CodeCache" && !segments.empty() && segments.front().name != name) return true;
  std::erase_if(segments, [&](const CodeSegment& segment) { return segment.name == name; });
  if (segments.size() < kMostSegments) segments.push_back({.name = std::string(name), .size = *size, .used = *used});
  return true;
}

void read_counter(std::string_view text, std::string_view label, std::optional<Count>& counter) {
  Scanner in(text);
  if (const auto count = in.skip_past(label) ? in.integer() : std::nullopt) {
    counter = std::max(counter.value_or(Count{}), Count{*count});
  }
}

}  // namespace

bool read_code_cache_line(std::string_view text, CodeCache& cache) {
  if (text.starts_with("CodeCache: size=") || text.starts_with("CodeHeap '")) return read_segment(text, cache.segments);
  if (cache.segments.empty()) return false;
  if (text.starts_with("compilation: ") || text.starts_with("Compilation: ")) {
    cache.compilers_off = contains(text, "disabled (not enough");
  } else if (!text.starts_with("total_blobs=") && !text.starts_with("stopped_count=") &&
             !text.starts_with("full_count=")) {
    return false;
  }
  read_counter(text, "full_count=", cache.times_full);
  read_counter(text, "restarted_count=", cache.times_restarted);
  return true;
}

}  // namespace hotscope::formats
