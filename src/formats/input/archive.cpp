#include "formats/input/archive.hpp"

#include <algorithm>
#include <array>
#include <memory>

#include <archive.h>
#include <archive_entry.h>

#include "base/text.hpp"

namespace hotscope::formats {
namespace {

la_ssize_t supply(archive* /*reader*/, void* stream, const void** start) {
  auto& bytes = *static_cast<ByteStream*>(stream);
  const auto block = bytes.peek(1);
  bytes.skip(block.size());
  *start = block.data();
  return static_cast<la_ssize_t>(block.size());
}

tl::unexpected<Error> damage(archive* reader) {
  const char* const reason = archive_error_string(reader);
  return fail(Fault::kMalformed, "it cannot be unpacked to its end ({})", reason != nullptr ? trim(reason) : "damaged");
}

Member describe(archive* reader, archive_entry* entry) {
  Member member{.source = [reader](std::span<char> into) -> Result<std::size_t> {
    const auto got = archive_read_data(reader, into.data(), into.size());
    if (got < 0) return damage(reader);
    return static_cast<std::size_t>(got);
  }};
  if (archive_format(reader) == ARCHIVE_FORMAT_RAW) return member;
  const char* const name = archive_entry_pathname(entry);
  member.name = name != nullptr ? name : "?";
  member.modified = from_seconds(static_cast<double>(archive_entry_mtime(entry)));
  return member;
}

}  // namespace

bool is_archive(std::string_view head) {
  constexpr std::array kMagics{"\x1f\x8b", "PK\x03\x04", "\x28\xb5\x2f\xfd", "\xfd\x37zXZ"};
  constexpr std::size_t kTarMagicAt = 257;
  const auto has = [&](std::size_t at, std::string_view magic) {
    return head.size() > at && head.substr(at).starts_with(magic);
  };
  return std::any_of(kMagics.begin(), kMagics.end(), [&](const char* magic) { return has(0, magic); }) ||
         (has(0, "BZh") && has(4, "1AY&SY")) ||
         (has(kTarMagicAt, "ustar") && head.substr(0, kTarMagicAt).ends_with('\0'));
}

Status for_each_member(ByteStream& bytes, const std::function<Status(const Member&)>& visit) {
  const std::unique_ptr<archive, int (*)(archive*)> owner(archive_read_new(), archive_read_free);
  archive* const reader = owner.get();
  archive_read_support_filter_gzip(reader);
  archive_read_support_filter_zstd(reader);
  archive_read_support_filter_xz(reader);
  archive_read_support_filter_bzip2(reader);
  archive_read_support_format_tar(reader);
  archive_read_support_format_zip_streamable(reader);
  archive_read_support_format_raw(reader);
  if (archive_read_open(reader, &bytes, nullptr, supply, nullptr) != ARCHIVE_OK) return damage(reader);
  while (true) {
    archive_entry* entry = nullptr;
    const int status = archive_read_next_header(reader, &entry);
    if (status == ARCHIVE_EOF) return {};
    if (status != ARCHIVE_OK && status != ARCHIVE_WARN) return damage(reader);
    if (archive_entry_filetype(entry) != AE_IFREG || archive_entry_hardlink(entry) != nullptr) continue;
    const auto member = describe(reader, entry);
    TRY(visit(member));
    if (member.name.empty()) return {};
  }
}

}  // namespace hotscope::formats
