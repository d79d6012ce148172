// The limits that control groups, v1 or v2, put on a process.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/address.hpp"
#include "model/cgroup.hpp"

namespace hotscope::target {

/// Where one controller's files for a process are.
struct CgroupFolders {
  int version = 0;
  std::vector<std::string> folders;  // The process's own group, then each ancestor that the mount shows.
  std::string root;                  // They lie under this. Empty for our own mounts.
};

/// `membership` is the text of /proc/PID/cgroup, and `mounts` that of a mountinfo whose paths lie under `root`.
Result<CgroupFolders> locate_cgroup(std::string_view controller, std::string_view membership, std::string_view mounts,
                                    std::string_view root = {});

struct CgroupPlace {
  Result<CgroupFolders> memory;
  Result<CgroupFolders> cpu;
};

/// Looks among our own mounts, which show more ancestors, and then among those of the process.
Result<CgroupPlace> locate_cgroups(Pid pid, std::string_view membership);

Cgroup read_cgroup(const CgroupPlace& place, ByteCount free_swap);

ByteCount host_free_swap();

}  // namespace hotscope::target
