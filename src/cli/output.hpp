// Where a command's result goes, and in which form.
#pragma once

#include <cstdint>
#include <string>

#include "base/file.hpp"
#include "model/json.hpp"
#include "report/page.hpp"

namespace hotscope::cli {

enum class Format : std::uint8_t { kText, kJson, kHtml, kCollapsed };
constexpr auto names_of(Format /*tag*/) { return std::array{"text", "json", "html", "collapsed"}; }

class Output {
 public:
  /// An empty path, or "-", is standard output. A file is created at the first write, so a failure leaves none.
  Output(Format format, std::string path) : format_(format), path_(path == "-" ? std::string() : std::move(path)) {}

  [[nodiscard]] Format format() const { return format_; }
  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] bool is_terminal() const;
  [[nodiscard]] report::Page new_page() const;
  /// Opens the file now, and keeps what it holds.
  Status open_as_log();
  Status print(std::string_view text);
  TextSink sink() {
    return [this](std::string_view text) { return print(text); };
  }

  /// Prints `view` as JSON, or as text through its `write(page, view, more...)`.
  template <class View, class... More>
  Status show(const View& view, const More&... more) {
    if (format_ == Format::kJson) return print_json_document(view, sink());
    auto page = new_page();
    write(page, view, more...);
    return print(page.take());
  }

 private:
  Format format_;
  std::string path_;
  File file_;
};

/// One line on standard error.
void tell_user(std::string_view message);

}  // namespace hotscope::cli
