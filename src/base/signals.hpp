#pragma once

#include <pthread.h>

#include <csignal>

namespace hotscope {

/// While it lasts, this thread takes no signal, and a thread that it starts never will. Only the main thread may take
/// one: Ctrl-Z taken by another would stop hotscope while it holds a thread of the JVM.
class BlockedSignals {
 public:
  BlockedSignals() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before_);
  }
  BlockedSignals(const BlockedSignals&) = delete;
  BlockedSignals& operator=(const BlockedSignals&) = delete;
  ~BlockedSignals() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

}  // namespace hotscope
