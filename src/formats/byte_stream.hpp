#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "base/result.hpp"

namespace hotscope::formats {

/// Bytes that are read once, from first to last: a file, a pipe, or a member of an archive.
class ByteStream {
 public:
  /// Fills the start of a buffer and returns how much of it; 0 at the end.
  using Source = std::function<Result<std::size_t>(std::span<char> into)>;

  explicit ByteStream(Source source) : source_(std::move(source)) {}
  /// `content` must outlive the stream.
  static Source source_of(std::string_view content);
  static ByteStream of(std::string_view content) { return ByteStream(source_of(content)); }

  /// At least the next `size` bytes, or all that are left. The view lasts until the next peek.
  /// Memory grows with the bytes that really come, whatever `size` is.
  std::string_view peek(std::size_t size);
  /// Passes over bytes that the last peek showed.
  void skip(std::size_t size) { begin_ += size; }
  /// Fills `into`, unless the bytes end. Returns how much of it.
  std::size_t read(std::span<char> into);

  /// Why the bytes ended early.
  [[nodiscard]] const std::optional<Error>& error() const { return error_; }

 private:
  std::size_t pull(std::span<char> into);

  Source source_;
  std::string buffer_;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
  bool ended_ = false;
  std::optional<Error> error_;
};

}  // namespace hotscope::formats
