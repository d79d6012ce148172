#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <sys/mman.h>
#include <unistd.h>

#include "target/live_process.hpp"
#include "target/memory.hpp"

namespace hotscope::target {
namespace {

TEST(Procfs, ANameMayHoldAnything) {
  const auto stat = parse_stat("7 (a) R (b) S 1 7 7 0 -1 0 0 0 0 0 150 50 0 0 20 0 12 0 900 1000 3 0\n");
  EXPECT_EQ(stat->name, "a) R (b");
  EXPECT_EQ(stat->state, 'S');
  EXPECT_EQ(stat->cpu, 2_s);
  EXPECT_EQ(stat->threads, 12);
}

TEST(Procfs, MappingsAndContainers) {
  const auto mapping = parse_mapping("7f00-8f00 r-xp 00002000 fe:00 42    /opt/my jdk/libjvm.so (deleted)");
  EXPECT_EQ(mapping->path, "/opt/my jdk/libjvm.so");
  EXPECT_TRUE(mapping->deleted && mapping->executable && mapping->file_offset == 0x2000);
  EXPECT_EQ(container_id("0::/kubepods.slice/cri-containerd-" + std::string(64, 'a') + ".scope\n"), "aaaaaaaaaaaa");
  EXPECT_EQ(container_id("0::/user.slice\n"), "");
}

// Whatever the cache and its read-ahead do, a read gives the target's bytes, and fails just where a hole is.
TEST(Memory, AgreesWithTheTargetAroundHoles) {
  const std::size_t page = getpagesize();
  const auto size = 64 * page;
  auto* const region =
      static_cast<std::byte*>(mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  for (std::size_t i = 0; i < size; ++i) region[i] = static_cast<std::byte>(i * 7 + i / 251);
  const auto is_hole = [](std::size_t number) { return number % 13 == 5; };
  for (std::size_t number = 0; number < 64; ++number) {
    if (is_hole(number)) mprotect(region + number * page, page, PROT_NONE);
  }
  const auto process = LiveProcess::open(Pid{getpid()}).value();
  const Address base{reinterpret_cast<std::uintptr_t>(region)};

  EXPECT_TRUE(rc::check([&](const std::vector<std::pair<std::uint32_t, std::uint16_t>>& reads) {
    Memory memory(*process);
    for (const auto& [position, choice] : reads) {
      const std::size_t length = 1 + choice % page;
      const auto offset = position * std::size_t{2654435761} % (size - length);
      const auto address = base + offset;
      if (choice % 5 == 0) memory.prefetch({&address, 1}, 9 * page);
      const auto bytes = memory.bytes(address, length);
      RC_ASSERT(bytes.has_value() == !(is_hole(offset / page) || is_hole((offset + length - 1) / page)));
      if (bytes) RC_ASSERT(std::equal(bytes->begin(), bytes->end(), region + offset));
    }
  }));
  munmap(region, size);
}

}  // namespace
}  // namespace hotscope::target
