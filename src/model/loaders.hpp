#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/units.hpp"
#include "model/part.hpp"

namespace hotscope {

struct Loaders {
  Count total;
  HOTSCOPE_FIELDS(total)
};

}  // namespace hotscope
