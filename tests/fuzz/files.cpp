// Archives, log prefixes, every parser at once, and the joining of what they find.
#include "formats/files.hpp"

#include <cstddef>
#include <cstdint>

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  std::ignore = hotscope::formats::read_content("input", {reinterpret_cast<const char*>(data), size});
  return 0;
}
