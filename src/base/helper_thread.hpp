#pragma once

#include <pthread.h>

#include <functional>

namespace hotscope {

/// Does a job of a few milliseconds on another CPU, beside the caller. Where there is none, wait() does it instead.
class HelperThread {
 public:
  explicit HelperThread(std::function<void()> job);
  HelperThread(const HelperThread&) = delete;
  HelperThread& operator=(const HelperThread&) = delete;
  ~HelperThread() { wait(); }

  void wait();

 private:
  std::function<void()> job_;  // Empty once it is done.
  pthread_t thread_{};
  bool started_ = false;
};

}  // namespace hotscope
