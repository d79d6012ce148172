#pragma once

#include <optional>

#include "formats/byte_stream.hpp"

namespace hotscope::formats {

/// The rest of `bytes` in UTF-8, if it starts with the byte order mark of UTF-16, as PowerShell writes.
std::optional<ByteStream> decode_utf16(ByteStream& bytes);

}  // namespace hotscope::formats
