#include "hotspot/stacks/kernel_facts.hpp"

#include <algorithm>
#include <unordered_map>

namespace hotscope::hotspot {
namespace {

// Fewer are read in less time than a second thread costs.
constexpr std::size_t kCrowd = 128;

}  // namespace

KernelFacts::KernelFacts(const target::Target& target, std::vector<std::optional<Tid>> tids)
    : target_(target), tids_(std::move(tids)), facts_(tids_.size()) {
  if (tids_.size() >= kCrowd && target.is_live()) helper_.emplace([this] { read_rest(); });
}

void KernelFacts::read_rest() {
  for (auto i = next_++; i < tids_.size(); i = next_++) {
    if (tids_[i]) facts_[i] = target_.thread_facts(*tids_[i]).value_or(target::ThreadFacts{});
  }
}

void KernelFacts::add_to(std::span<Thread> threads) {
  read_rest();
  helper_.reset();
  auto thread = threads.begin();
  for (auto& facts : std::exchange(facts_, {})) {
    if (thread->name.empty()) thread->name = std::move(facts.name);
    if (facts.state != 0) thread->kernel_state = facts.state;
    thread->cpu = facts.cpu;
    thread->elapsed = facts.elapsed;
    thread->nice = facts.nice;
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
