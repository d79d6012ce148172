#include "model/json.hpp"

#include <algorithm>
#include <cmath>

#include <nlohmann/json.hpp>

namespace hotscope {

void JsonWriter::open(char bracket) {
  begin_item();
  out_ += bracket;
  ++depth_;
  first_ = true;
}

void JsonWriter::close(char bracket) {
  --depth_;
  if (!first_) break_line();
  out_ += bracket;
  first_ = false;
  if (sink_ && out_.size() >= kPieceSize) flush();
}

Status JsonWriter::finish() {
  out_ += '\n';
  flush();
  return sunk_;
}

void JsonWriter::flush() {
  if (sunk_) sunk_ = sink_(out_);
  out_.clear();
}

void JsonWriter::key(std::string_view name, std::string_view suffix) {
  string(suffix.empty() ? name : std::string(name).append(suffix));
  out_ += layout_ == Layout::kIndented ? ": " : ":";
  after_key_ = true;
}

void JsonWriter::string(std::string_view text) {
  begin_item();
  if (std::all_of(text.begin(), text.end(), [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; })) {
    out_.append(1, '"').append(text).append(1, '"');
  } else {
    // ASCII only, so that nothing a terminal would act on gets through.
    out_ += nlohmann::json(text).dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
  }
}

void JsonWriter::number(double value) {
  literal(std::isfinite(value) ? fmt::format("{}", std::round(value * 1e6) / 1e6) : "null");
}

void JsonWriter::literal(std::string_view text) {
  begin_item();
  out_ += text;
}

void JsonWriter::begin_item() {
  if (std::exchange(after_key_, false)) return;
  if (!std::exchange(first_, false)) out_ += ',';
  if (depth_ > 0) break_line();
}

void JsonWriter::break_line() {
  if (layout_ == Layout::kIndented) out_.append(1, '\n').append(depth_ * 2, ' ');
}

}  // namespace hotscope
