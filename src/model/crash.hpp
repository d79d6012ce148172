// How a JVM died, as its fatal error log tells it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/units.hpp"
#include "model/compilers.hpp"
#include "model/frame.hpp"
#include "model/threads.hpp"

namespace hotscope {

enum class CrashKind : std::uint8_t {
  kSignal,         // Or an exception of Windows.
  kInternalError,  // One of the VM's own checks failed.
  kNativeMemory,   // The system refused memory.
  kJavaMemory,     // An OutOfMemoryError under -XX:+CrashOnOutOfMemoryError.
};
constexpr auto names_of(CrashKind /*tag*/) {
  return std::array{"signal", "internal_error", "native_memory", "java_memory"};
}

struct FailedAllocation {
  std::string call;  // "malloc", "mmap"
  std::optional<ByteCount> size;
  std::string purpose;  // "Chunk::new", "committing reserved memory"
  HOTSCOPE_FIELDS(call, size, purpose)
};

/// The machine's memory, and the limits on the process, when it died.
struct MemoryAtCrash {
  std::optional<ByteCount> physical;
  std::optional<ByteCount> physical_free;
  std::optional<ByteCount> available;  // With the caches that the kernel could drop.
  std::optional<ByteCount> swap_free;
  std::optional<ByteCount> address_space;
  std::optional<ByteCount> address_space_limit;
  std::optional<ByteCount> data_limit;
  std::optional<ByteCount> heap_limit;
  std::optional<ByteCount> committed;  // By all processes, and what the kernel allows under strict overcommit.
  std::optional<ByteCount> commit_limit;
  std::optional<Count> mappings;
  std::optional<Count> mapping_limit;
  HOTSCOPE_FIELDS(physical, physical_free, available, swap_free, address_space, address_space_limit, data_limit,
                  heap_limit, committed, commit_limit, mappings, mapping_limit)
};

struct Crash {
  CrashKind kind = CrashKind::kSignal;
  std::string signal;       // "SIGSEGV", "EXCEPTION_ACCESS_VIOLATION"
  std::string signal_code;  // "SEGV_MAPERR", "SI_USER"
  std::optional<Address> fault_address;
  std::optional<Pid> sender;  // Of a signal that a process sent.
  std::string location;       // In the VM's source: "arena.cpp:197".
  std::string message;        // The VM's own words.
  std::optional<FailedAllocation> allocation;
  std::optional<Frame> problem_frame;
  Thread thread;                    // The one that failed, with its stack. Its name may be missing.
  std::optional<CompileTask> task;  // What it was compiling.
  std::string vm_operation;
  MemoryAtCrash memory;
  HOTSCOPE_FIELDS(kind, signal, signal_code, fault_address, sender, location, message, allocation, problem_frame,
                  thread, task, vm_operation, memory)
};

}  // namespace hotscope
