#include "model/history.hpp"

#include <array>
#include <cmath>
#include <ctime>

namespace hotscope {

std::string utc_text(Millis since_1970) {
  const std::time_t time = std::llround(std::floor(seconds(since_1970)));
  std::tm parts{};
  std::array<char, 32> text{};
  if (gmtime_r(&time, &parts) == nullptr) return "an unknown time";
  return {text.data(), std::strftime(text.data(), text.size(), "%FT%TZ", &parts)};
}

}  // namespace hotscope
