#include "formats/text/lines.hpp"

#include <array>

namespace hotscope::formats {

TextReadings read_lines(ByteStream& bytes, std::span<const Format* const> formats) {
  std::vector<std::unique_ptr<LineParser>> parsers;
  for (const Format* format : formats) parsers.push_back(format->line_parser());
  bool gap = false;
  for (auto rest = bytes.take(std::string::npos); !rest.empty();) {
    const Line line{.text = trim(take_until(rest, '\n')), .after_gap = gap};
    gap = line.text.empty();
    for (auto& parser : parsers) {
      if (gap || parser->take(line)) break;
    }
  }
  TextReadings result;
  for (auto& parser : parsers) result.readings.push_back(parser->finish());
  return result;
}

Reading read_as(const Format& format, std::string_view content) {
  auto bytes = ByteStream::of(content);
  if (format.read_binary != nullptr) return format.read_binary(bytes);
  return std::move(read_lines(bytes, std::array{&format}).readings.front());
}

}  // namespace hotscope::formats
