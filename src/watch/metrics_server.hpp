// Serves GET /metrics from a thread of its own, so that a slow client never delays a look at a JVM.
#pragma once

#include <memory>
#include <string>

#include "base/result.hpp"

namespace hotscope::watch {

class MetricsServer {
 public:
  /// `address` is HOST:PORT, where HOST is an IP address or "localhost". Port 0 takes a free one.
  static Result<std::unique_ptr<MetricsServer>> listen(const std::string& address);
  virtual ~MetricsServer() = default;

  [[nodiscard]] virtual std::string url() const = 0;
  /// Sets what is served from now on. Until the first call, clients wait.
  virtual void publish(std::string metrics) = 0;
};

}  // namespace hotscope::watch
