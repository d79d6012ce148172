// The lines in which JDK 6 to 25 log safepoints.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/logs/pause_tally.hpp"
#include "formats/logs/stamp.hpp"

namespace hotscope::formats {

class SafepointLines {
 public:
  enum class Taken : std::uint8_t { kNo, kYes, kTimed };

  /// kTimed is for a line whose stamp is the time at which it was written.
  [[nodiscard]] Taken classify(std::string_view message) const;
  /// False for a line that stops short of its figures.
  bool take(std::string_view message, const Stamp& stamp);

  /// Names the pause in progress, for logs whose pause lines do not.
  void suggest_operation(std::string_view operation);

  /// A JVM can log each pause in two forms at once. This is the one that says more.
  [[nodiscard]] const PauseTally& tally() const;
  /// None if there was no such line. `span` is what the log's stamps cover.
  [[nodiscard]] std::optional<Safepoints> result(std::optional<Millis> span) const;

 private:
  struct Form {
    PauseTally tally;
    std::vector<std::string> late_threads;  // Of the pause that it logs next.

    void add(Pause& pause);
  };

  bool take_summary(std::string_view message, const Stamp& stamp);
  bool take_stopped_time(std::string_view message, const Stamp& stamp);
  void take_statistics(std::string_view message, const Stamp& stamp);
  void take_timeout(std::string_view message);
  void add_line(const Stamp& stamp);
  [[nodiscard]] const Form& best() const;

  Form lines_;
  Form table_;
  Pause pause_;
  bool lines_are_named_ = false;
  bool listing_late_threads_ = false;
  std::optional<Millis> running_;  // The time between pauses, summed, which a log without stamps still gives.
  Millis stopped_;
  std::optional<Millis> table_from_;
  Millis table_until_;
};

}  // namespace hotscope::formats
