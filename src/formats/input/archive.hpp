#pragma once

#include <functional>
#include <optional>
#include <string>

#include "base/units.hpp"
#include "formats/byte_stream.hpp"

namespace hotscope::formats {

/// Whether a file is a zip or tar archive, or compressed with gzip, zstd, xz or bzip2.
bool is_archive(ByteStream& bytes);

struct Member {
  std::string name;  // Empty for the content of a file that is only compressed.
  std::optional<Millis> modified;
  ByteStream::Source source;
};

/// Visits each regular file of an archive, until `visit` fails. Nothing is written to disk.
Status for_each_member(ByteStream& bytes, const std::function<Status(const Member&)>& visit);

}  // namespace hotscope::formats
