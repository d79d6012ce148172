#include "report/page.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace hotscope::report {
namespace {

constexpr std::size_t kLabelWidth = 10;
constexpr std::size_t kTextWidth = 88;
constexpr std::size_t kWidestColumn = 100;  // One long cell does not push every other row apart.

std::size_t width(std::string_view text) {
  const auto shown = printable(text);
  return std::count_if(shown.begin(), shown.end(), [](char c) { return (c & 0xc0) != 0x80; });
}

}  // namespace

Page& Page::add(std::string_view text, Style style) {
  constexpr std::array kCodes{"", "\x1b[1m", "\x1b[2m", "\x1b[1;31m", "\x1b[1;33m", "\x1b[1;32m"};
  const bool styled = colour_ && style != Style::kPlain;
  if (styled) text_ += kCodes.at(static_cast<std::size_t>(style));
  text_ += printable(text);
  if (styled) text_ += "\x1b[0m";
  return *this;
}

void Page::item(std::string_view label, std::string_view text) {
  while (text.size() > kTextWidth) {
    auto cut = text.rfind(' ', kTextWidth);
    if (cut == std::string_view::npos || cut == 0) cut = text.find(' ', kTextWidth);
    if (cut == std::string_view::npos) break;
    item_verbatim(std::exchange(label, {}), text.substr(0, cut));
    text.remove_prefix(cut + 1);
  }
  item_verbatim(label, text);
}

void Page::item_verbatim(std::string_view label, std::string_view text, Style style) {
  add("  ").add(label, Style::kDim).add(std::string(std::max(kLabelWidth, label.size() + 1) - label.size(), ' '));
  add(text, style).end_line();
}

void Page::table(const std::vector<Column>& columns, const std::vector<Row>& rows, std::string_view indent) {
  Row titles;
  std::vector<std::size_t> widths;
  for (const auto& column : columns) {
    titles.emplace_back(column.title);
    widths.push_back(column.title.size());
  }
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i)
      widths[i] = std::max(widths[i], std::min(width(row[i]), kWidestColumn));
  }
  const auto write_row = [&](const Row& row, Style style) {
    std::string text;
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - std::min(widths[i], width(row[i])), ' ');
      text.append(columns[i].numbers ? padding + row[i] : row[i] + padding).append("  ");
    }
    text.erase(text.find_last_not_of(' ') + 1);
    add(indent).add(text, style).end_line();
  };
  write_row(titles, Style::kBold);
  for (const auto& row : rows) write_row(row, Style::kPlain);
}

}  // namespace hotscope::report
