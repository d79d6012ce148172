#include "target/hold.hpp"

#include <elf.h>
#include <pthread.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include <cerrno>
#include <csignal>
#include <thread>

#include "base/clock.hpp"

namespace hotscope::target {
namespace {

// A thread in disk wait does not stop until the disk answers.
constexpr Millis kPatience = 250_ms;

/// Everything that the tracer fills in. It exists beforehand: nothing is allocated while a thread is held.
struct Copy {
  std::array<std::uint64_t, 40> register_set{};
  Address stack_start;
  std::span<std::byte> stack;
  int error = 0;
};

/// The stop is left unreaped. After a plain wait, a tracer that is killed would swallow the thread's signal.
bool await_stop(Tid tid, siginfo_t& stop) {
  sigset_t child;
  sigemptyset(&child);
  sigaddset(&child, SIGCHLD);
  const timespec step{.tv_sec = 0, .tv_nsec = 1'000'000};
  for (const auto deadline = monotonic_now() + kPatience; monotonic_now() < deadline;) {
    stop = {};
    if (waitid(P_PID, raw(tid), &stop, WSTOPPED | WEXITED | WNOHANG | WNOWAIT | __WALL) != 0) return false;
    if (stop.si_pid != 0) return stop.si_code == CLD_TRAPPED || stop.si_code == CLD_STOPPED;
    sigtimedwait(&child, nullptr, &step);
  }
  return false;
}

int copy_stopped(const Architecture& architecture, Tid tid, Address stack_base, Copy& copy) {
  iovec registers{copy.register_set.data(), sizeof copy.register_set};
  if (ptrace(PTRACE_GETREGSET, raw(tid), NT_PRSTATUS, &registers) != 0) return errno;
  const auto slot = architecture.registers[architecture.sp].slot;
  const auto set = std::as_bytes(std::span(copy.register_set));
  copy.stack_start = Address{*load_unsigned(set, slot * architecture.word, architecture.word)} - Target::kRedZone;
  const auto size = std::min(AddressRange{copy.stack_start, stack_base}.size(), copy.stack.size());
  const iovec local{copy.stack.data(), size};
  const iovec remote{reinterpret_cast<void*>(copy.stack_start.value), size};  // NOLINT(performance-no-int-to-ptr)
  copy.stack = copy.stack.first(std::max<ssize_t>(process_vm_readv(raw(tid), &local, 1, &remote, 1, 0), 0));
  return 0;
}

void trace(const Architecture& architecture, Tid tid, Address stack_base, Copy& copy) {
  if (ptrace(PTRACE_SEIZE, raw(tid), nullptr, nullptr) != 0 ||
      ptrace(PTRACE_INTERRUPT, raw(tid), nullptr, nullptr) != 0) {
    copy.error = errno;
    return;
  }
  siginfo_t stop{};
  if (!await_stop(tid, stop)) {
    copy.error = ETIMEDOUT;
    return;
  }
  copy.error = copy_stopped(architecture, tid, stack_base, copy);
  // Without an event in the high byte, the thread stopped to take a signal, which it must still get.
  const std::intptr_t signal = (stop.si_status >> 8) == 0 ? stop.si_status : 0;
  ptrace(PTRACE_DETACH, raw(tid), nullptr, signal);
}

}  // namespace

Result<Capture> hold_and_copy(const Architecture& architecture, Tid tid, Address stack_base) {
  static const auto kBuffer = std::make_unique_for_overwrite<std::byte[]>(Target::kLargestStackCopy);
  Copy copy{.stack = {kBuffer.get(), Target::kLargestStackCopy}};

  // Ctrl-Z and Ctrl-C wait until the thread is free again.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  // Only a stopped thread can be detached, but a tracer's end frees any. So each hold has a tracer of its own.
  std::thread([&] { trace(architecture, tid, stack_base, copy); }).join();
  pthread_sigmask(SIG_SETMASK, &before, nullptr);

  if (copy.error == EPERM)
    return fail(Fault::kDenied, "the thread cannot be held: no permission, or a debugger has it");
  if (copy.error == ETIMEDOUT) return fail(Fault::kUnavailable, "the thread did not stop within {}", kPatience);
  if (copy.error != 0) return fail(Fault::kGone, "the thread has ended");
  return Capture{.registers = TRY(decode_registers(architecture, std::as_bytes(std::span(copy.register_set)))),
                 .stack_start = copy.stack_start,
                 .stack = {copy.stack.begin(), copy.stack.end()}};
}

}  // namespace hotscope::target
