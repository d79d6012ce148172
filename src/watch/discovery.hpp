// Finds JVMs as they come, at little cost on a host with thousands of other processes.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "hotspot/observer.hpp"

namespace hotscope::watch {

class Discovery {
 public:
  struct Found {
    std::vector<hotspot::Observer> jvms;
    std::vector<std::pair<Pid, std::string>> unreadable;  // Each is told once, with the reason.
  };

  /// With neither pids nor parts of names, it finds every JVM. A pid stands for the process that has it now, and
  /// it is an error if that is no JVM.
  static Result<Discovery> create(const std::vector<std::string>& targets);

  /// The JVMs that are not followed yet. `now` is on a monotonic clock.
  Found search(Millis now, const std::function<bool(Pid)>& is_followed);
  /// Whether no further JVM can come.
  [[nodiscard]] bool is_done() const { return !searches_ && given_.empty(); }
  [[nodiscard]] std::int64_t unreadable() const;

 private:
  struct PassedOver {
    Millis until;
    int failures = 0;
  };
  void examine(Pid pid, Millis now, PassedOver& note, Found& found) const;

  std::vector<hotspot::Observer> given_;
  std::vector<std::string> names_;
  bool searches_ = false;
  std::map<Pid, PassedOver> passed_over_;
};

}  // namespace hotscope::watch
