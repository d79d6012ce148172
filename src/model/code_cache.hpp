#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/units.hpp"
#include "model/method.hpp"
#include "model/part.hpp"
#include "model/reflect.hpp"

namespace hotscope {

struct CodeSegment {
  std::string name;  // "CodeHeap 'profiled nmethods'"; "CodeCache" where there is one.
  ByteCount size;
  ByteCount used;
  std::optional<ByteCount> committed;
  HOTSCOPE_FIELDS(name, size, used, committed)
};

/// All the code of one kind: "tier 4", "native wrappers", "stubs and adapters".
struct CodeGroup {
  std::string kind;
  Count blobs;
  ByteCount size;
  HOTSCOPE_FIELDS(kind, blobs, size)
};

struct CodeOfMethod {
  MethodId method;
  std::int32_t tier = 0;  // The highest among its copies.
  Count copies;           // One for each tier, each loop that was entered while it ran, and each loader.
  ByteCount size;
  HOTSCOPE_FIELDS(method, tier, copies, size)
};

struct CodeContents {
  std::vector<CodeGroup> groups;
  std::vector<CodeOfMethod> largest;  // Largest first.
  HOTSCOPE_FIELDS(groups, largest)
};

struct CodeCache {
  std::vector<CodeSegment> segments;
  std::optional<Count> times_full;    // How often code found room in no segment.
  std::optional<bool> compilers_off;  // For lack of room. A JVM that never had a compiler (-Xint) is not meant.
  std::optional<bool> off_for_good;
  std::optional<Count> times_restarted;  // How often the compilers came back on.
  Part<CodeContents> contents;
  HOTSCOPE_FIELDS(segments, times_full, compilers_off, off_for_good, times_restarted, contents)

  [[nodiscard]] CodeSegment total() const {
    CodeSegment sum{.name = "total"};
    for (const auto& segment : segments) {
      sum.size += segment.size;
      sum.used += segment.used;
      if (segment.committed) sum.committed = sum.committed.value_or(ByteCount{}) + *segment.committed;
    }
    return sum;
  }
};

}  // namespace hotscope
