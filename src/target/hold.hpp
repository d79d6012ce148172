// The only place where hotscope touches a JVM.
#pragma once

#include "target/target.hpp"

namespace hotscope::target {

/// The part of a stack that a capture holds. A null `stack_base` stands for the end of the mapping at `sp`.
AddressRange stack_to_copy(const Target& target, Address sp, Address stack_base);

/// Holds one thread for as long as it takes to copy its registers, its stack and `also`.
/// However hotscope ends meanwhile, the kernel lets the thread go on, with any signal that it was about to take.
Result<Capture> hold_and_copy(const Target& target, Tid tid, Address stack_base, std::span<Transfer> also);

}  // namespace hotscope::target
