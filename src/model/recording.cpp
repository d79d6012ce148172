#include "model/recording.hpp"

#include "base/text.hpp"

namespace hotscope {

std::optional<Millis> parse_event_period(std::string_view setting) {
  setting = trim(setting);
  if (!setting.ends_with("ns") && !setting.ends_with("us")) {
    const auto period = parse_duration(setting);
    return period ? std::optional(*period) : std::nullopt;
  }
  const auto number = parse_number<double>(trim(setting.substr(0, setting.size() - 2)));
  return number ? std::optional(Millis{*number / (setting.ends_with("ns") ? 1e6 : 1e3)}) : std::nullopt;
}

}  // namespace hotscope
