// The frames that HotSpot's generated code builds, for each processor.
#pragma once

#include <optional>

#include "hotspot/vm.hpp"

namespace hotscope::hotspot {

/// On all of them a frame pointer points at the caller's, with the return address in the word above.
struct ProcessorFrames {
  target::Processor processor;
  // In words from the frame pointer.
  int bytecode_pointer_in_jdk8;
  int bytecode_pointer;
  int call_wrapper;  // In the frame through which the VM calls Java.
  // DWARF numbers of the registers that the interpreter uses.
  std::size_t bytecode_register;
  std::array<std::size_t, 2> caller_sp_registers;  // While it builds or removes a frame.
  std::array<std::size_t, 2> return_registers;     // Likewise, for the return address.
  bool has_link_register;                          // Then it is the first of those.
  std::uint32_t fp_in_debug_information;
};

struct FrameLayout {
  // An interpreted frame, in words from its frame pointer.
  static constexpr int kCallerSp = -1;
  static constexpr int kMethod = -3;
  int bytecode_pointer = 0;
  [[nodiscard]] int locals() const { return bytecode_pointer + 1; }
  /// The frame's last fixed word. It points at the newest of the monitors, which lie below it.
  [[nodiscard]] int monitors() const { return bytecode_pointer - 1; }

  const ProcessorFrames* processor = nullptr;
  AddressRange interpreter;
  Address call_stub_return;
  std::uint64_t wrapper_anchor = 0;
  std::uint64_t bytecodes = 0;  // In a ConstMethod. The line table follows them.
  std::int64_t has_line_table = 0;
  IntegerField source_file_index;
  bool source_file_in_pool = false;  // Else in the class.

  static Result<FrameLayout> resolve(Vm& vm);
};

}  // namespace hotscope::hotspot
