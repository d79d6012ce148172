#pragma once

#include <memory>
#include <string>
#include <string_view>

#include <fmt/format.h>

namespace hotscope {

/// A string whose copies share their characters: 100,000 frames name the same few methods.
class SharedText {
 public:
  SharedText() = default;
  // NOLINTNEXTLINE(google-explicit-constructor): it stands in for a string.
  SharedText(std::string text) : text_(std::make_shared<const std::string>(std::move(text))) {}

  [[nodiscard]] std::string_view view() const { return text_ ? std::string_view(*text_) : std::string_view(); }
  [[nodiscard]] bool empty() const { return view().empty(); }
  operator std::string_view() const { return view(); }  // NOLINT(google-explicit-constructor)
  bool operator==(const SharedText& other) const { return text_ == other.text_ || view() == other.view(); }
  bool operator==(std::string_view other) const { return view() == other; }

 private:
  std::shared_ptr<const std::string> text_;
};

}  // namespace hotscope

template <>
struct fmt::formatter<hotscope::SharedText> : fmt::formatter<fmt::string_view> {
  auto format(const hotscope::SharedText& text, fmt::format_context& context) const {
    return fmt::formatter<fmt::string_view>::format(text.view(), context);
  }
};
