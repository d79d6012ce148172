#include "formats/text/dispatcher.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include <re2/re2.h>

namespace hotscope::formats {
namespace {

// Searching lines for others that ran into them is slow. It is done this far into a file, which covers any paste,
// and as far again past each such line, and past the head of a thread dump behind an unknown prefix.
constexpr std::size_t kSearchReach = 64 << 10;

const RE2& compiled(const std::string& pattern) {
  static std::map<std::string, RE2> known;
  return known.try_emplace(pattern, pattern, RE2::Latin1).first->second;
}

}  // namespace

Dispatcher::Dispatcher(std::span<const Format* const> formats) : to_search_(kSearchReach) {
  for (const Format* format : formats) {
    parsers_.push_back(format->line_parser());
    if (!format->line_starts.empty()) line_starts_.append(line_starts_.empty() ? "" : "|").append(format->line_starts);
  }
}

void Dispatcher::dispatch(std::string_view text, std::string_view stamp) {
  text = trim(text);
  if (text.empty()) {
    after_gap_ = true;
  } else if (to_search_ > 0 && !line_starts_.empty()) {
    to_search_ -= std::min(to_search_, text.size());
    offer_in_pieces(text, stamp);
  } else if (!offer(text, stamp) && !line_starts_.empty() && contains(text, "Full thread dump ")) {
    offer_in_pieces(text, stamp);
  }
}

void Dispatcher::offer_in_pieces(std::string_view text, std::string_view stamp) {
  const RE2& starts = compiled(line_starts_);
  std::size_t piece = 0;
  re2::StringPiece match;
  for (std::size_t from = 0; starts.Match({text.data(), text.size()}, from, text.size(), RE2::UNANCHORED, &match, 1);) {
    const auto start = static_cast<std::size_t>(match.data() - text.data());
    // A thread's name may hold quotes, or anything else that looks like the start of a line.
    const bool in_name = from == 0 && text.front() == '"' && !contains(text.substr(0, start), "\" ");
    if (const auto head = trim(text.substr(piece, start - piece)); !head.empty() && !in_name) {
      offer(head, stamp);
      piece = start;
      to_search_ = kSearchReach;
    }
    from = start + match.size();
  }
  offer(trim(text.substr(piece)), stamp);
}

bool Dispatcher::offer(std::string_view text, std::string_view stamp) {
  const Line line{.text = text, .stamp = stamp, .after_gap = std::exchange(after_gap_, false), .number = ++number_};
  if (last_ != nullptr && last_->take(line)) return true;
  for (const auto& parser : parsers_) {
    if (parser.get() != last_ && parser->take(line)) {
      last_ = parser.get();
      return true;
    }
  }
  return false;
}

std::vector<Reading> Dispatcher::finish() {
  std::vector<Reading> readings;
  for (const auto& parser : parsers_) readings.push_back(parser->finish());
  return readings;
}

}  // namespace hotscope::formats
