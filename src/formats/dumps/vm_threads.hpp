// What a thread's name and native stack tell of its job.
#pragma once

#include <string_view>

#include "model/compilers.hpp"
#include "model/observation.hpp"
#include "model/threads.hpp"

namespace hotscope::formats {

/// Takes a whole name, or one that the kernel or top cut short. kJava for any that is not the VM's own.
ThreadRole role_of(std::string_view name);

/// Whether the JVM has this thread from its start to its end.
bool lives_with_jvm(const Thread& thread);

CompilerThread as_compiler(const Thread& thread);
/// Gives `compiler` what another source knows of the same thread.
void add_to_compiler(CompilerThread& compiler, const Thread& thread);

/// An observation of threads that top or a debugger listed, with the compilers among them.
Observation observe(Threads threads);

/// More than HotSpot starts on any machine.
constexpr std::size_t kMostCompilers = 64;

}  // namespace hotscope::formats
