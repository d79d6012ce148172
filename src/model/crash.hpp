#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/units.hpp"
#include "model/part.hpp"

namespace hotscope {

struct Crash {
  std::string thread;
  HOTSCOPE_FIELDS(thread)
};

}  // namespace hotscope
