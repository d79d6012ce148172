#pragma once

#include <functional>
#include <string_view>

#include "base/result.hpp"

namespace hotscope {

/// Takes a long text piece by piece, so that it is never in memory as a whole.
using TextSink = std::function<Status(std::string_view)>;

/// A piece is handed over once it has this size, which is just under what a pipe holds.
constexpr std::size_t kPieceSize = 60 << 10;

}  // namespace hotscope
