// A snapshot is a Case as JSON in one zstd frame. A skippable frame before it names the format and its version,
// so `zstd -dc` prints the JSON.
#pragma once

#include <string>
#include <string_view>

#include "model/observation.hpp"

namespace hotscope::store {

Result<std::string> encode_snapshot(const Case& seen);
Result<Case> decode_snapshot(std::string_view bytes);

/// The JSON inside, and its two conversions.
Result<std::string> unpack_snapshot(std::string_view bytes);
std::string case_to_json(const Case& seen);
Result<Case> case_from_json(std::string_view text);

bool is_snapshot(const std::string& path);
Result<Case> load_snapshot(const std::string& path);

}  // namespace hotscope::store
