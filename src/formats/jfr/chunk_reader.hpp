#pragma once

#include <array>
#include <memory>
#include <optional>

#include "base/helper_thread.hpp"
#include "formats/byte_stream.hpp"
#include "formats/jfr/chunk.hpp"

namespace hotscope::formats::jfr {

/// Reads and opens each chunk on another CPU, while the caller works on the one before.
class ChunkReader {
 public:
  /// Nothing else may use `bytes` while the reader lasts.
  explicit ChunkReader(ByteStream& bytes) : bytes_(&bytes) {}

  /// None after the last. The chunk is good until the next call.
  std::optional<Result<Chunk>> next();

 private:
  struct Buffer {
    std::unique_ptr<char[]> bytes;
    std::size_t size = 0;

    void make_room(std::size_t wanted);
  };

  [[nodiscard]] bool has_more() const { return !lost_its_place_ && !bytes_->peek(1).empty(); }
  Result<std::string_view> read();
  void load();

  ByteStream* bytes_;
  bool lost_its_place_ = false;
  std::array<Buffer, 2> buffers_;
  std::shared_ptr<const Metadata> metadata_;
  std::optional<Result<Chunk>> loaded_;
  std::optional<HelperThread> loading_;  // It uses the members above, so it ends first.
};

}  // namespace hotscope::formats::jfr
