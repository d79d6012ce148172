// zlib and not libarchive, which does not compare a gzip file's checksum.
#pragma once

#include "formats/byte_stream.hpp"

namespace hotscope::formats {

bool is_gzip(ByteStream& bytes);

/// The content of one gzip file, or of several that were joined. It reads from `packed`, which must outlast it.
ByteStream::Source gunzipped(ByteStream& packed);

}  // namespace hotscope::formats
