// Class loaders, their classes, and the Metaspace that each holds.
#pragma once

#include <optional>

#include "hotspot/vm.hpp"

namespace hotscope::hotspot {

/// Each loader has a ClassLoaderData, and so has each hidden class that can be unloaded by itself.
struct ClassGraphLayout {
  PointerField first;  // Static.
  PointerField next;
  PointerField loader;
  PointerField klasses;
  std::uint64_t is_hidden = 0;  // One byte.
  PointerField metaspace;
  /// From JDK 10 the loader's class is in one of these; the other is null or comes later. Before, only the heap has it.
  std::optional<std::array<PointerField, 2>> loader_class;

  PointerField object_class;  // Static.
  PointerField next_klass;
  PointerField klass_data;
  IntegerField layout_helper;  // Negative for an array class.

  static Result<ClassGraphLayout> resolve(Vm& vm);
};

/// A loader's Metaspace is two spaces, for classes and for the rest. None of this is exported.
struct MetaspaceLayout {
  /// From JDK 16 a space lists its chunks, and each halving of the largest size is a level.
  struct Chunks {
    static constexpr std::uint64_t kLevels = 15;

    PointerField next;
    std::uint64_t committed_words = 0;
    std::uint64_t level = 0;  // One byte.
    std::uint64_t size = 0;

    /// The largest size is 4 MB or 16 MB, and a small chunk is committed whole. So one of those tells which.
    static std::optional<std::uint64_t> largest_size(std::uint64_t committed_bytes, std::uint64_t level);
  };

  std::array<PointerField, 2> spaces;
  PointerField head;  // In a space: its first chunk, or where there is no list of chunks, its capacity in words.
  std::optional<Chunks> chunks;

  static Result<MetaspaceLayout> resolve(Vm& vm);
};

}  // namespace hotscope::hotspot
