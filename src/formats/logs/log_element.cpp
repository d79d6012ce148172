#include "formats/logs/log_element.hpp"

#include <algorithm>
#include <array>

#include "formats/text/scanner.hpp"

namespace hotscope::formats {
namespace {

constexpr std::size_t kLongestValue = 4096;

}  // namespace

LogElement::LogElement(std::string_view text) : text_(text) {
  std::size_t end = 1;
  while (end < text.size() && text[end] != ' ' && text[end] != '>') ++end;
  tag_ = text.substr(1, end - 1);
}

std::string_view LogElement::operator[](std::string_view name) const {
  // A value holds no quote, so they come in pairs.
  for (auto rest = text_; !rest.empty();) {
    auto label = take_until(rest, '\'');
    const auto value = take_until(rest, '\'');
    if (label.size() < name.size() + 2) continue;
    label = label.substr(label.size() - name.size() - 2, name.size() + 1);
    if (label.front() == ' ' && label.ends_with(name)) return value.substr(0, kLongestValue);
  }
  return {};
}

std::string LogElement::decoded(std::string_view name) const {
  constexpr std::array<std::pair<std::string_view, char>, 5> kEntities{
      {{"lt;", '<'}, {"gt;", '>'}, {"amp;", '&'}, {"quot;", '"'}, {"apos;", '\''}}};
  auto rest = (*this)[name];
  std::string text(take_until(rest, '&'));
  while (!rest.empty()) {
    const auto* const entity = std::find_if(kEntities.begin(), kEntities.end(),
                                            [&](const auto& each) { return rest.starts_with(each.first); });
    text += entity == kEntities.end() ? '&' : entity->second;
    if (entity != kEntities.end()) rest.remove_prefix(entity->first.size());
    text += take_until(rest, '&');
  }
  return text;
}

std::optional<std::int32_t> LogElement::number(std::string_view name) const {
  return parse_number<std::int32_t>((*this)[name]);
}

std::optional<Millis> LogElement::stamp() const {
  // It is always the last attribute, and most lines have it.
  const auto close = text_.rfind('\'');
  const auto open =
      close == std::string_view::npos || close == 0 ? std::string_view::npos : text_.rfind('\'', close - 1);
  if (open == std::string_view::npos || !text_.substr(0, open).ends_with(" stamp=")) return std::nullopt;
  const auto time = Scanner(text_.substr(open + 1)).decimal();
  return time ? std::optional(from_seconds(*time)) : std::nullopt;
}

MethodId LogElement::method() const {
  const auto text = decoded("method");
  const auto holder = before(text, " ");
  const auto signature = text.rfind(" (");
  if (signature == std::string::npos || signature <= holder.size()) return {};
  const std::string_view view = text;
  return make_method_id(holder, view.substr(holder.size() + 1, signature - holder.size() - 1),
                        view.substr(signature + 1));
}

}  // namespace hotscope::formats
