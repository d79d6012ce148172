// What the texts in the VM's event rings say. A live JVM, a core and a fatal error log hold the same ones.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/address.hpp"
#include "model/deopts.hpp"
#include "model/events.hpp"
#include "model/safepoints.hpp"

namespace hotscope {

/// The text without what may come from the application's data: an exception's message, a library's folder.
std::string without_exception_message(std::string_view text);

struct RingPauses {
  std::vector<Pause> finished;  // Oldest first. Their times include the time to reach the safepoint.
  std::optional<Pause> open;    // It has begun and not ended; its total is zero.
};

/// The operations that stop the world, among events that are oldest first.
RingPauses pauses_in(std::span<const Event> events);

/// The operation that an event says has ended.
std::optional<std::string_view> finished_operation(const Event& event);

struct RingTrap {
  TrapSite site;  // Without its compiled method and its line.
  Address pc;     // Of the latest trap there.
};

/// The sites of the uncommon traps, among events that are oldest first.
std::vector<RingTrap> traps_in(std::span<const Event> events);

}  // namespace hotscope
