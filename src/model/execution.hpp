#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/units.hpp"
#include "model/part.hpp"

namespace hotscope {

/// What keeps Java code from running, or from running fast.
struct Execution {
  std::optional<Count> critical_sections;
  HOTSCOPE_FIELDS(critical_sections)
};

}  // namespace hotscope
