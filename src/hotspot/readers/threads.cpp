#include "model/threads.hpp"

#include <algorithm>
#include <unordered_set>

#include "hotspot/last_safepoint.hpp"
#include "hotspot/reader.hpp"
#include "hotspot/stacks/census.hpp"
#include "hotspot/stacks/lock_waits.hpp"
#include "hotspot/stacks/stack_reader.hpp"

namespace hotscope::hotspot::readers {
namespace {

// A little under the share from which a report lists a thread as busy.
constexpr Share kBusy{0.04};
// A diagnosis looks at a sample: with thousands of threads running, to hold each would take seconds.
constexpr std::size_t kMostHeldInDiagnosis = 24;

class ThreadsReader {
 public:
  explicit ThreadsReader(const Reading& reading)
      : reading_(reading), vm_(reading.vm), request_(reading.request), is_detail_(request_.depth == Depth::kDetail) {}

  Result<Threads> read() && {
    const auto java = vm_.current<JavaThreads>();
    if (!java && !vm_.target().is_live()) return tl::unexpected(java.error());
    if (java) objects_ = (*java)->threads;
    java_count_ = objects_.size();
    for (const auto& object : objects_) threads_.push_back(describe_java_thread(vm_, object));
    TRY(add_other_threads());
    for (auto& thread : threads_) add_kernel_facts(thread);
    add_recent_cpu();
    if (!java) return Threads{std::move(threads_), java.error().message};
    for (auto i = java_count_; i < threads_.size(); ++i) identify_other(i);

    const auto locks = read_lock_waits(vm_, std::span(objects_).first(java_count_), threads_);
    read_stacks(choose_stacks(locks.waits));
    add_lock_waits(locks.waits, threads_);
    Threads all{std::move(threads_)};
    if (locks.unread > 0)
      all.partial = fmt::format("the locks of {} could not be read", counted(locks.unread, "thread"));
    return all;
  }

 private:
  Status add_other_threads() {
    std::unordered_set<Tid> known;
    for (const auto& object : objects_) known.insert(object.tid.value_or(Tid{}));
    auto tids = TRY(vm_.target().tids());
    std::sort(tids.begin(), tids.end());
    for (const Tid tid : tids) {
      if (known.contains(tid)) continue;
      objects_.push_back({.inner_tid = tid, .tid = tid});
      threads_.push_back({.tid = tid, .role = ThreadRole::kOther});
    }
    return {};
  }

  void add_kernel_facts(Thread& thread) {
    if (!thread.tid) return;
    auto facts = vm_.target().thread_facts(*thread.tid);
    if (!facts) return;
    if (thread.name.empty()) thread.name = std::move(facts->name);
    if (facts->state != 0) thread.kernel_state = facts->state;
    thread.cpu = facts->cpu;
    thread.elapsed = facts->elapsed;
  }

  void add_recent_cpu() {
    const auto* before = reading_.previous;
    const auto span = before != nullptr && before->threads ? time_between(*before, reading_.observation) : std::nullopt;
    if (!span || *span <= 0_ms) return;
    std::unordered_map<Tid, Millis> cpu_before;
    for (const auto& thread : before->threads->threads) {
      if (thread.tid && thread.cpu) cpu_before.emplace(*thread.tid, *thread.cpu);
    }
    for (auto& thread : threads_) {
      if (thread.cpu) thread.recent_cpu = Share{std::clamp((*thread.cpu - cpu_before[*thread.tid]) / *span, 0.0, 1.0)};
    }
  }

  void identify_other(std::size_t index) {
    auto& thread = threads_[index];
    Address sp;
    if (!vm_.current<OtherThreads>() && (is_detail_ || is_busy(thread))) sp = stack_pointer(*thread.tid);
    if (const auto object = find_other_thread(vm_, *thread.tid, sp)) {
      objects_[index] = *object;
      describe_other_thread(vm_, *object, thread);
    }
    if (thread.role != ThreadRole::kVm) return;
    if (const auto safepoints = vm_.current<LastSafepoints>(); safepoints && (*safepoints)->in_progress) {
      thread.activity = (*safepoints)->in_progress->operation;
    }
  }

  Address stack_pointer(Tid tid) {
    if (const auto call = vm_.target().system_call(tid); call && call->sp) return call->sp;
    if (!may_hold(tid) || (!is_detail_ && !reading_.is_last)) return {};
    const auto capture = vm_.target().capture(tid, {});
    return capture ? capture->registers.sp() : Address{};
  }

  [[nodiscard]] bool may_hold(Tid tid) const { return !vm_.target().is_live() || request_.may_hold_thread(tid); }

  static bool is_running(const Thread& thread) {
    return thread.kernel_state == "R" || thread.vm_state == "in_Java" || thread.vm_state == "in_vm";
  }

  static bool is_busy(const Thread& thread) { return is_running(thread) || thread.recent_cpu >= kBusy; }

  /// Indexes of threads, the busiest first.
  std::vector<std::size_t> choose_stacks(std::span<const LockWait> waits) {
    std::vector<bool> wanted(threads_.size(), is_detail_ && reading_.is_last);
    for (const auto& wait : waits) {
      if (wait.owner && !is_detail_) wanted[wait.waiter] = wanted[*wait.owner] = true;
    }
    std::vector<std::size_t> chosen;
    for (std::size_t i = 0; i < threads_.size(); ++i) {
      const auto& thread = threads_[i];
      // Blocked and yet runnable, a thread waits in the VM: for a class's initialiser, a safepoint or memory.
      const bool waits_in_vm = thread.state == "RUNNABLE" && thread.vm_state == "blocked";
      const bool matters =
          waits_in_vm || thread.mounted_id || (reading_.is_last && (is_busy(thread) || thread.kernel_state == "D"));
      if (request_.wants_stack ? request_.wants_stack(thread) && reading_.is_last
                               : wanted[i] || (matters && !is_detail_)) {
        chosen.push_back(i);
      }
    }
    std::stable_sort(chosen.begin(), chosen.end(),
                     [&](auto a, auto b) { return threads_[a].recent_cpu > threads_[b].recent_cpu; });
    return chosen;
  }

  void read_stacks(const std::vector<std::size_t>& chosen) {
    const auto natives = request_.native_frames ? Natives::kAll : is_detail_ ? Natives::kNone : Natives::kAboveJava;
    auto reader = StackReader::open(vm_, {.natives = natives, .modules = is_detail_});
    std::vector<StackJob> jobs;
    for (const auto i : chosen) {
      if (!reader) threads_[i].stack_ends = reader.error().message;
      if (reader && i < java_count_) jobs.push_back({&objects_[i], &threads_[i]});
    }
    if (!reader) return;
    reader->read_resting(jobs);

    auto job = jobs.begin();
    for (const auto i : chosen) {
      const bool is_java = i < java_count_;
      const bool has_java_frames = !is_java || job++->done;
      auto& thread = threads_[i];
      // To hold a sleeper wakes it from its system call, so that takes --native.
      const bool runs_native_code = is_running(thread) && (thread.role != ThreadRole::kJava || !is_detail_);
      if (has_java_frames && !runs_native_code && !request_.native_frames) continue;
      const auto held = hold(*reader, i);
      if (!held && thread.frames.empty() && (!has_java_frames || thread.role != ThreadRole::kJava)) {
        thread.stack_ends = held.error().message;
      } else if (!held && request_.native_frames) {
        thread.stack_ends = "no native frames: " + held.error().message;
      }
    }
  }

  Status hold(StackReader& reader, std::size_t index) {
    auto& thread = threads_[index];
    if (thread.tid && !may_hold(*thread.tid))
      return fail(Fault::kUnavailable, "the thread would have to be held for that");
    if (!is_detail_ && vm_.target().is_live() && (!reading_.is_last || ++held_ > kMostHeldInDiagnosis)) {
      return fail(Fault::kLimit, "the thread is running; `hotscope threads` shows its stack");
    }
    // A frame that is being rebuilt, or code newer than what was cached, is gone by the next try.
    constexpr int kAttempts = 3;
    for (int attempt = 1;; ++attempt) {
      TRY(reader.read_held(objects_[index], index < java_count_, thread));
      if (thread.stack_ends != kBrokenStack || attempt == kAttempts || !vm_.target().is_live()) return {};
      vm_.memory().forget();
    }
  }

  const Reading& reading_;
  Vm& vm_;
  const Request& request_;
  bool is_detail_;
  std::vector<VmThread> objects_;  // In step with `threads_`; the JavaThreads come first.
  std::vector<Thread> threads_;
  std::size_t java_count_ = 0;
  std::size_t held_ = 0;
};

void read(const Reading& reading) {
  if (reading.request.depth != Depth::kCounters) reading.observation.threads = ThreadsReader(reading).read();
}

}  // namespace

extern const Reader threads{Subject::kThreads, read};

}  // namespace hotscope::hotspot::readers
