#include "store/snapshot.hpp"

#include <zstd.h>

#include <array>
#include <memory>

#include "base/file.hpp"

namespace hotscope::store {
namespace {

using namespace std::string_view_literals;

// The magic number of a skippable frame (RFC 8878), its length of 18, and its content: a name and a byte of version.
constexpr auto kMark = "\x50\x2a\x4d\x18\x12\0\0\0hotscope snapshot"sv;
// It rises when a key is renamed or changes its meaning. decode_snapshot must then convert the older versions.
constexpr unsigned char kVersion = 1;
constexpr ByteCount kLargestJson = 1024_MB;
constexpr int kCompressionLevel = 3;

}  // namespace

Result<std::string> encode_snapshot(const Case& seen) {
  const auto json = case_to_json(seen);
  if (std::ssize(json) > kLargestJson.value) return fail(Fault::kLimit, "a snapshot holds at most {}", kLargestJson);
  const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
  if (!context) throw std::bad_alloc();
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, kCompressionLevel);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  const auto room = ZSTD_compressBound(json.size());
  const auto frame = std::make_unique_for_overwrite<char[]>(room);
  const auto size = ZSTD_compress2(context.get(), frame.get(), room, json.data(), json.size());
  if (ZSTD_isError(size) != 0) return fail(Fault::kLimit, "cannot compress: {}", ZSTD_getErrorName(size));
  return std::string(kMark).append(1, static_cast<char>(kVersion)).append(frame.get(), size);
}

Result<std::string> unpack_snapshot(std::string_view bytes) {
  if (!bytes.starts_with(kMark) || bytes.size() == kMark.size()) return fail(Fault::kMalformed, "it is no snapshot");
  const auto version = static_cast<unsigned char>(bytes[kMark.size()]);
  if (version != kVersion) {
    return fail(Fault::kUnavailable, "it has format {}, and this hotscope reads up to {}; use a newer one", version,
                kVersion);
  }
  const auto frame = bytes.substr(kMark.size() + 1);
  const auto expected = ZSTD_getFrameContentSize(frame.data(), frame.size());
  if (expected >= ZSTD_CONTENTSIZE_ERROR ||
      ZSTD_isError(ZSTD_findFrameCompressedSize(frame.data(), frame.size())) != 0) {
    return fail(Fault::kMalformed, "it is cut short or damaged");
  }
  if (std::cmp_greater(expected, kLargestJson.value)) return fail(Fault::kLimit, "it holds more than {}", kLargestJson);
  std::string json(expected, '\0');
  const auto size = ZSTD_decompress(json.data(), json.size(), frame.data(), frame.size());
  if (ZSTD_isError(size) != 0) return fail(Fault::kMalformed, "it is damaged ({})", ZSTD_getErrorName(size));
  return json;
}

Result<Case> decode_snapshot(std::string_view bytes) { return case_from_json(TRY(unpack_snapshot(bytes))); }

bool is_snapshot(const std::string& path) {
  const auto file = File::open(path);
  std::array<std::byte, kMark.size()> head{};
  return file && file->read_at(0, head) == head.size() && as_text(head) == kMark;
}

Result<Case> load_snapshot(const std::string& path) {
  const auto mapped = TRY(MappedFile::map(TRY(File::open(path))));
  auto seen = decode_snapshot(as_text(mapped.bytes()));
  if (!seen) return fail(seen.error().fault, "cannot read the snapshot {}: {}", path, seen.error().message);
  return seen;
}

}  // namespace hotscope::store
