// When the findings on one JVM begin and end.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "model/history.hpp"

namespace hotscope::watch {

struct Change {
  enum class Kind : std::uint8_t { kBegan, kWorsened, kEnded };
  Kind kind = Kind::kBegan;
  Episode episode;
  Millis at;
  std::string snapshot;  // Encoded; empty at the end.
};

class Episodes {
 public:
  /// Whether it is a fault that does not hold yet, or is more severe now.
  [[nodiscard]] bool is_news(const Finding& finding) const;
  /// Takes a finding that is news.
  Change begin(Finding finding, Millis at);
  /// Takes the report of each look, and ends what has stayed away for long enough.
  std::vector<Change> end_cleared(const Report& report, Millis at);
  std::vector<Change> end_all(Millis at, std::string_view ending);

  [[nodiscard]] std::map<std::string, Severity> holding() const;
  /// Whether one was missing from the last look, so that the next should come soon.
  [[nodiscard]] bool may_be_ending() const;

 private:
  struct Open {
    Episode episode;
    int looks_without = 0;
    int clean_looks = 0;  // Those of them in which its rule could run.
    Millis missing_since;
  };
  std::map<std::string, Open> open_;  // By rule.
};

}  // namespace hotscope::watch
