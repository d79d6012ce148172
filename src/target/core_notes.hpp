// What a core's notes say of the process, as the kernel and gdb write them.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "target/elf_file.hpp"
#include "target/target.hpp"

namespace hotscope::target {

struct CoreThread {
  Registers registers;
  SystemCall call;
  std::optional<Millis> cpu;  // gdb records none.
};

struct CoreNotes {
  Pid pid{};
  std::map<Tid, CoreThread> threads;
  std::vector<Mapping> files;                   // qemu records none.
  std::map<std::uint64_t, std::uint64_t> auxv;  // The auxiliary vector.
};

/// A damaged note is left out.
CoreNotes read_core_notes(const ElfFile& core, const Architecture& architecture);

}  // namespace hotscope::target
