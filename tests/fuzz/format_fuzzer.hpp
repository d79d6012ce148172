#pragma once

#include <cstddef>
#include <cstdint>

#include "formats/text/lines.hpp"

/// Defines the fuzz target of the format that formats/parsers/NAME.cpp defines.
#define HOTSCOPE_FUZZ_FORMAT(name)                                                                             \
  namespace hotscope::formats::parsers {                                                                       \
  extern const Format name;                                                                                    \
  }                                                                                                            \
  extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {                          \
    hotscope::formats::read_as(hotscope::formats::parsers::name, {reinterpret_cast<const char*>(data), size}); \
    return 0;                                                                                                  \
  }
