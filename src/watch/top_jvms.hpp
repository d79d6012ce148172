#pragma once

#include <map>
#include <optional>
#include <vector>

#include "hotspot/observer.hpp"
#include "report/top.hpp"

namespace hotscope::watch {

/// The JVMs that `top` shows, each with its last look.
class TopJvms {
 public:
  TopJvms(std::optional<Pid> only, Request request) : only_(only), request_(std::move(request)) {}

  /// A JVM appears from its second look. If one was named, its failure is the command's.
  Result<report::TopView> refresh();

 private:
  struct Entry {
    hotspot::Observer observer;
    std::optional<Observation> last;
  };

  [[nodiscard]] std::vector<Pid> pids() const;
  Status look(Pid pid, report::TopView& view);

  std::optional<Pid> only_;
  Request request_;
  std::map<Pid, Entry> jvms_;
};

}  // namespace hotscope::watch
