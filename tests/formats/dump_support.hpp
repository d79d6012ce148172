#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

#include "base/file.hpp"
#include "formats/files.hpp"
#include "model/compilers.hpp"
#include "model/memory.hpp"
#include "model/profile.hpp"
#include "model/threads.hpp"

namespace hotscope::formats::testing {

inline std::string fixture(const std::string& name) {
  return File::open(HOTSCOPE_FIXTURES "/" + name).value().read_all(1 << 20).value();
}

inline Case read(std::string_view text) { return read_content("file", text).value(); }

inline std::int64_t fact(const Case& seen, const std::string& name) {
  return std::get<std::int64_t>(seen.inputs.at(0).facts.at(name));
}

/// What a text shows that is of one moment.
inline Observation only(std::string_view text) {
  const auto seen = read(text);
  if (seen.runs.size() != 1 || seen.runs[0].observations.size() != 1) throw std::runtime_error("not one moment");
  return seen.runs[0].observations[0];
}

inline Thread named(const Observation& seen, std::string_view name) {
  for (const auto& thread : seen.threads->threads) {
    if (thread.name == name) return thread;
  }
  throw std::runtime_error("no such thread");
}

/// A compiler thread's entry, as JDK 17 prints it.
inline std::string compiling(int nid, int cpu_s, int elapsed_s, int id, std::string_view method) {
  return fmt::format(
      "\"C2 CompilerThread0\" #6 daemon prio=9 os_prio=0 cpu={}000.00ms elapsed={}.00s tid=0x00007f41{:08x} nid={:#x} "
      "runnable  [0x0000000000000000]\n   java.lang.Thread.State: RUNNABLE\n   Compiling: {}   !   4       {} (384 "
      "bytes)\n\n",
      cpu_s, elapsed_s, nid, nid, id, method);
}

}  // namespace hotscope::formats::testing
