#include "hotspot/stacks/kernel_facts.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <cerrno>
#include <unordered_map>

namespace hotscope::hotspot {
namespace {

// Fewer are read in less time than a second thread costs.
constexpr std::size_t kCrowd = 128;

std::optional<std::int32_t> nice_of(Tid tid) {
  errno = 0;
  const int nice = getpriority(PRIO_PROCESS, raw(tid));
  return errno == 0 ? std::optional(nice) : std::nullopt;
}

}  // namespace

KernelFacts::KernelFacts(const target::Target& target, std::vector<std::optional<Tid>> tids) {
  const auto launch =
      tids.size() >= kCrowd && target.is_live() ? std::launch::async | std::launch::deferred : std::launch::deferred;
  facts_ = std::async(launch, [&target, ids = std::move(tids)] {
    std::vector<Facts> all(ids.size());
    for (std::size_t i = 0; i < ids.size(); ++i) {
      if (!ids[i]) continue;
      all[i].thread = target.thread_facts(*ids[i]).value_or(target::ThreadFacts{});
      if (target.is_live()) all[i].nice = nice_of(*ids[i]);
    }
    return all;
  });
}

void KernelFacts::add_to(std::span<Thread> threads) {
  if (!facts_.valid()) return;
  auto thread = threads.begin();
  for (auto& [facts, nice] : facts_.get()) {
    if (thread->name.empty()) thread->name = std::move(facts.name);
    if (facts.state != 0) thread->kernel_state = facts.state;
    thread->cpu = facts.cpu;
    thread->elapsed = facts.elapsed;
    thread->nice = nice;
    ++thread;
  }
}

void add_recent_cpu(const Observation& before, const Observation& now, std::span<Thread> threads) {
  const auto span = time_between(before, now);
  if (!before.threads || !span || *span <= 0_ms) return;
  std::unordered_map<Tid, Millis> cpu_before;
  for (const auto& thread : before.threads->threads) {
    if (thread.tid && thread.cpu) cpu_before.emplace(*thread.tid, *thread.cpu);
  }
  for (auto& thread : threads) {
    if (thread.tid && thread.cpu)
      thread.recent_cpu = Share{std::clamp((*thread.cpu - cpu_before[*thread.tid]) / *span, 0.0, 1.0)};
  }
}

}  // namespace hotscope::hotspot
