#include "base/helper_thread.hpp"

#include <sched.h>

#include <algorithm>
#include <utility>

#include "base/signals.hpp"

namespace hotscope {

HelperThread::HelperThread(std::function<void()> job) : job_(std::move(job)) {
  // Left to itself, a new thread often waits behind its parent until the kernel next balances the CPUs.
  cpu_set_t others;
  if (sched_getaffinity(0, sizeof others, &others) != 0) return;
  CPU_CLR(std::max(sched_getcpu(), 0), &others);
  if (CPU_COUNT(&others) == 0) return;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setaffinity_np(&attributes, sizeof others, &others);
  const auto run = [](void* self) -> void* {
    static_cast<HelperThread*>(self)->job_();
    return nullptr;
  };
  const BlockedSignals in_the_helper;
  started_ = pthread_create(&thread_, &attributes, run, this) == 0;
  pthread_attr_destroy(&attributes);
}

void HelperThread::wait() {
  if (!job_) return;
  if (started_) {
    pthread_join(thread_, nullptr);
  } else {
    job_();
  }
  job_ = nullptr;
}

}  // namespace hotscope
