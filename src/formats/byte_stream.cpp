#include "formats/byte_stream.hpp"

#include <algorithm>
#include <cstring>

namespace hotscope::formats {
namespace {

// Small enough to stay in the processor's cache between the read and the parse.
constexpr std::size_t kBlock = 64 << 10;

}  // namespace

ByteStream::Source ByteStream::source_of(std::string_view content) {
  return [content](std::span<char> into) mutable -> Result<std::size_t> {
    const auto size = content.copy(into.data(), into.size());
    content.remove_prefix(size);
    return size;
  };
}

std::string_view ByteStream::peek(std::size_t size) {
  while (end_ - begin_ < size && !ended_) {
    if (begin_ > 0) {
      std::memmove(buffer_.data(), buffer_.data() + begin_, end_ - begin_);
      end_ -= begin_;
      begin_ = 0;
    }
    if (end_ == buffer_.size()) buffer_.resize(std::max(end_ + kBlock, std::min(size, 2 * end_)));
    end_ += pull(std::span(buffer_).subspan(end_));
  }
  return std::string_view(buffer_).substr(begin_, end_ - begin_);
}

std::size_t ByteStream::read(std::span<char> into) {
  auto filled = peek(0).copy(into.data(), into.size());
  skip(filled);
  while (filled < into.size() && !ended_) filled += pull(into.subspan(filled));
  return filled;
}

std::size_t ByteStream::pull(std::span<char> into) {
  const auto got = source_(into);
  if (!got) error_ = got.error();
  ended_ = got.value_or(0) == 0;
  return got.value_or(0);
}

}  // namespace hotscope::formats
