#pragma once

#include <cstdint>
#include <string_view>

namespace hotscope::formats::jfr {

/// Reads the numbers of a recording. After a read past the end, or a call of fail(), every read gives zero.
class Cursor {
 public:
  Cursor(std::string_view bytes, std::uint64_t position) : bytes_(bytes), position_(position) {
    if (position > bytes.size()) fail();
  }

  [[nodiscard]] bool failed() const { return failed_; }
  [[nodiscard]] std::uint64_t position() const { return position_; }
  [[nodiscard]] std::uint64_t left() const { return bytes_.size() - position_; }

  void fail() {
    failed_ = true;
    position_ = bytes_.size();
  }

  std::uint8_t byte() {
    if (position_ < bytes_.size()) [[likely]] {
      return static_cast<std::uint8_t>(bytes_[position_++]);
    }
    fail();
    return 0;
  }

  /// Seven bits a byte, low bits first. The ninth byte has all eight.
  std::uint64_t varint() {
    std::uint64_t value = 0;
    for (unsigned shift = 0; shift < 56; shift += 7) {
      const std::uint64_t next = byte();
      value |= (next & 0x7fU) << shift;
      if (next < 0x80U) return value;
    }
    return value | std::uint64_t{byte()} << 56U;
  }

  std::uint64_t big_endian(unsigned width) {
    std::uint64_t value = 0;
    for (unsigned i = 0; i < width; ++i) value = value << 8U | byte();
    return value;
  }

  /// A number of things that follow. Each takes a byte at least, which bounds every loop by the input's size.
  std::uint64_t count() {
    const auto things = varint();
    if (things <= left()) return things;
    fail();
    return 0;
  }

  std::string_view counted_bytes() {
    const auto size = count();
    position_ += size;
    return bytes_.substr(position_ - size, size);
  }

 private:
  std::string_view bytes_;
  std::uint64_t position_;
  bool failed_ = false;
};

}  // namespace hotscope::formats::jfr
