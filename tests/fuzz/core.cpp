// A core's headers and notes, and whatever the readers then make of its memory.
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>

#include "hotspot/observer.hpp"
#include "target/core_file.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace hotscope;
  static const int kFile = memfd_create("core", 0);
  if (ftruncate(kFile, 0) != 0 || pwrite(kFile, data, size, 0) != static_cast<ssize_t>(size)) std::abort();
  // No library lies under this root, and no path leads out of it.
  auto core = target::CoreFile::open(fmt::format("/proc/self/fd/{}", kFile), "/proc/self/fdinfo");
  if (!core) return 0;

  std::array<std::byte, 64> bytes{};
  for (const auto& mapping : (*core)->mappings()) {
    std::array reads{target::Transfer{mapping.range.begin, bytes}, target::Transfer{mapping.range.end - 8, bytes}};
    (*core)->read(reads);
    if (reads[0].done > bytes.size() || reads[1].done > bytes.size()) std::abort();
  }
  for (const auto tid : (*core)->tids().value_or(std::vector<Tid>())) {
    std::ignore = (*core)->thread_facts(tid);
    std::ignore = (*core)->system_call(tid);
    std::ignore = (*core)->capture(tid, Address{});
  }
  if (auto observer = hotspot::Observer::open(std::move(*core)))
    std::ignore = observer->observe({.depth = Depth::kDetail});
  return 0;
}
