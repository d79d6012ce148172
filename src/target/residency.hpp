// Which of a live process's memory is resident.
#pragma once

#include <string_view>
#include <vector>

#include "target/target.hpp"

namespace hotscope::target {

struct ResidentMapping {
  Mapping mapping;
  ByteCount resident;
  ByteCount proportional;  // A page that is mapped several times is shared out among its mappings.
};

/// The kernel walks every page table for this: some milliseconds for each resident gigabyte.
Result<std::vector<ResidentMapping>> read_smaps(Pid pid);

/// A value such as "1024 kB", of smaps or of a status file.
std::optional<ByteCount> parse_kilobytes(std::string_view text);

/// /proc/PID/pagemap, for ranges that are not whole mappings. Reading it touches no page.
class PageMap {
 public:
  static Result<PageMap> open(Pid pid);

  /// The resident pages of a range, as runs in order of address.
  [[nodiscard]] Result<std::vector<AddressRange>> resident_runs(AddressRange range) const;
  [[nodiscard]] Result<ByteCount> resident_in(AddressRange range) const;

 private:
  File file_;
};

constexpr ByteCount size_of(AddressRange range) { return {static_cast<std::int64_t>(range.size())}; }

}  // namespace hotscope::target
