#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/units.hpp"
#include "model/part.hpp"

namespace hotscope {

struct Gc {
  std::optional<Millis> paused;
  HOTSCOPE_FIELDS(paused)
};

}  // namespace hotscope
