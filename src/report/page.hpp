// Text for a terminal. Everything goes through printable(), so a target's text cannot act on the terminal.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <fmt/format.h>

namespace hotscope::report {

enum class Style : std::uint8_t { kPlain, kBold, kDim, kRed, kYellow, kGreen };

/// A table's column. A cell is right-aligned under a column that holds numbers.
struct Column {
  std::string_view title;
  bool numbers = false;
};
using Row = std::vector<std::string>;

class Page {
 public:
  explicit Page(bool colour) : colour_(colour) {}

  /// Adds to the current line.
  Page& add(std::string_view text, Style style = Style::kPlain);
  void end_line() { text_ += '\n'; }

  template <class... Args>
  void line(fmt::format_string<Args...> format, Args&&... args) {
    add(fmt::format(format, std::forward<Args>(args)...)).end_line();
  }
  void heading(std::string_view text) { add(text, Style::kBold).end_line(); }

  /// An indented label with its text wrapped beside it. An empty label continues the item above.
  void item(std::string_view label, std::string_view text);
  /// The same on one line, for what gets pasted or lined up.
  void item_verbatim(std::string_view label, std::string_view text, Style style = Style::kPlain);

  void table(const std::vector<Column>& columns, const std::vector<Row>& rows, std::string_view indent = {});

  [[nodiscard]] std::size_t size() const { return text_.size(); }
  /// The text so far. The page is empty afterwards.
  std::string take() { return std::exchange(text_, {}); }

 private:
  bool colour_;
  std::string text_;
};

/// A table's cell for a fact that may be missing.
template <class Maybe>
std::string or_dash(const Maybe& value) {
  return value ? fmt::format("{}", *value) : "-";
}

}  // namespace hotscope::report
