#include "model/jvm.hpp"

#include <vector>

namespace hotscope {

std::optional<JdkVersion> parse_jdk_version(std::string_view text) {
  std::vector<int> numbers;
  for (auto rest = text.substr(0, text.find_first_not_of("0123456789._u")); !rest.empty();) {
    const auto end = std::min(rest.find_first_of("._u"), rest.size());
    const auto number = parse_number<int>(rest.substr(0, end));
    if (!number) break;
    numbers.push_back(*number);
    rest.remove_prefix(std::min(end + 1, rest.size()));
  }
  if (numbers.empty()) return std::nullopt;
  const auto given = numbers.size();
  numbers.resize(4);
  if (numbers[0] == 1) return JdkVersion{numbers[1], numbers[3]};
  // HotSpot had its own numbers until JDK 8: 25 for 8, 24 for 7.
  if (given == 2 && contains(text, "-b") && numbers[0] >= 24) return JdkVersion{numbers[0] - 17, numbers[1]};
  return JdkVersion{numbers[0], numbers[0] <= 8 && given == 2 ? numbers[1] : numbers[2]};
}

std::string to_text(JdkVersion version) {
  if (version.update == 0) return std::to_string(version.feature);
  return fmt::format("{}{}{}", version.feature, version.feature <= 8 ? "u" : ".0.", version.update);
}

void Jvm::set_build(std::string_view release) {
  build = release;
  const auto parsed = parse_jdk_version(release);
  if (!parsed) return;
  version = parsed->feature <= 8 ? fmt::format("1.{}.0_{}", parsed->feature, parsed->update)
                                 : std::string(release.substr(0, release.find_first_not_of("0123456789.")));
}

}  // namespace hotscope
