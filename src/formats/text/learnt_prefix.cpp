#include "formats/text/learnt_prefix.hpp"

#include <re2/re2.h>

#include "base/text.hpp"
#include "formats/text/scanner.hpp"

namespace hotscope::formats {
namespace {

constexpr std::size_t kLongestHead = 400;

bool may_hold_jvm_line(std::string_view head) {
  return contains(head, "GC(") || contains(head, "GC (") || contains(head, "Safepoint \"") ||
         contains(head, "Total time for") || contains(head, "Java Runtime Environment");
}

const RE2& jvm_line() {
  static const RE2 kPattern(
      R"re([ \t]((?:\[[^\[\]]+\])+(?:\[(?:info|warning|debug) *\]| GC\(\d| Safepoint "))re"
      R"re(|(?:\d{4}-\S+: )?\d+[.,]\d{3}: (?:\[(?:Full )?GC|Total time for which|Application time))re"
      R"re(|# (?:A fatal error has been detected|There is insufficient memory for the Java))re"
      R"re(|Attaching to process ID|#\d+ "[^"]*"|\d+ +\d+ [ %!sbn]*\d? +\S+::\S+ \(\d+ bytes\))re"
      R"re(|CommandLine flags: -|(?:OpenJDK|Java HotSpot\(TM\)) [\w -]+ VM \([^)]+\) for |<hotspot_log ))re",
      RE2::Latin1);
  return kPattern;
}

bool is_time(std::string_view word) { return is_digit(word[word.size() > 1 && word.front() == '[' ? 1 : 0]); }

std::string_view after_digits(std::string_view text) {
  while (!text.empty() && is_digit(text.front())) text.remove_prefix(1);
  return text;
}

bool differ_in_digits_only(std::string_view a, std::string_view b) {
  while (!a.empty() && !b.empty()) {
    if (is_digit(a.front()) && is_digit(b.front())) {
      a = after_digits(a);
      b = after_digits(b);
    } else if (a.front() == b.front()) {
      a.remove_prefix(1);
      b.remove_prefix(1);
    } else {
      return false;
    }
  }
  return a.empty() && b.empty();
}

}  // namespace

std::optional<LearntPrefix> LearntPrefix::in(std::string_view line, bool thorough) {
  const auto head = trim(line).substr(0, kLongestHead);
  re2::StringPiece start;
  if (!(thorough || may_hold_jvm_line(head)) || !RE2::PartialMatch({head.data(), head.size()}, jvm_line(), &start)) {
    return std::nullopt;
  }
  const auto prefix = head.substr(0, static_cast<std::size_t>(start.data() - head.data()));
  // The JVM's own decorators and stamps, and the lines that it nests in one another, are no prefix.
  if (trim(prefix).ends_with("s]") || contains(prefix, "][") || contains(prefix, ": [")) return std::nullopt;
  // Nor is a word with which other lines begin too.
  const auto word = trim(prefix);
  if (word == "-" || word == "#" || word == "at" || word == "Thread" || after_digits(word).empty()) return std::nullopt;
  return LearntPrefix(prefix);
}

LearntPrefix::LearntPrefix(std::string_view example) : example_(example) {
  for (Scanner in(example); !in.done();) {
    const auto word = in.word();
    of_logger_ = of_logger_ || word == "INFO" || word == "DEBUG" || word == "ERROR" || word.starts_with("WARN");
    if (!is_time(word)) writer_.append(word).append(" ");
  }
  if (of_logger_) writer_.clear();
}

std::optional<std::string_view> LearntPrefix::removed_from(std::string_view line) const {
  Scanner in(line);
  for (Scanner example(example_); !example.done();) {
    const auto wanted = example.word();
    const auto word = in.word();
    if (of_logger_ || is_time(wanted) ? !differ_in_digits_only(wanted, word) : wanted != word) return std::nullopt;
  }
  return in.rest();
}

}  // namespace hotscope::formats
