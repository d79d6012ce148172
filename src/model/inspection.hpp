#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/address.hpp"
#include "model/reflect.hpp"

namespace hotscope {

/// The answer to one command of `inspect`.
struct Inspection {
  /// A field, a word of memory, a register or a thread.
  struct Line {
    std::string place;  // An address, an offset or a register.
    std::string name;
    std::string type;
    std::string value;
    std::string meaning;  // What the value points at.
    HOTSCOPE_FIELDS(place, name, type, value, meaning)
  };
  std::string command;
  std::string summary;
  std::vector<Line> lines;
  std::string error;
  HOTSCOPE_FIELDS(command, summary, lines, error)
};

}  // namespace hotscope
