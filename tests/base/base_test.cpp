#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <sys/stat.h>

#include <filesystem>
#include <fstream>

#include "base/file.hpp"
#include "base/shared_list.hpp"
#include "base/text.hpp"
#include "base/units.hpp"

namespace hotscope {
namespace {

TEST(SharedList, CopiesShareUntilOneIsChanged) {
  const SharedList<int> first{1, 2};
  auto second = first;
  EXPECT_EQ(second.data(), first.data());
  second.edit().push_back(3);
  EXPECT_EQ(first.items(), (std::vector{1, 2}));
  EXPECT_EQ(second.items(), (std::vector{1, 2, 3}));
}

TEST(Units, ReadWell) {
  EXPECT_EQ(to_text(41'200_ms), "41 s");
  EXPECT_EQ(to_text(Millis{999.7}), "1 s");
  EXPECT_EQ(to_text(Millis{0.25}), "0.25 ms");
  EXPECT_EQ(to_text(1229_MB), "1.2 GB");
  EXPECT_EQ(to_text(Count{-1234567}), "-1,234,567");
  EXPECT_EQ(to_text(Share{0.994}), "99%");
}

TEST(Units, DurationsParseOrAreRefused) {
  EXPECT_EQ(parse_duration("250ms").value(), 250_ms);
  EXPECT_EQ(parse_duration("1.5m").value(), 90_s);
  EXPECT_EQ(parse_duration("2").value(), 2_s);
  for (const auto* text : {"", "s", "-1s", "1e9", "2 weeks", "1.2.3s"}) EXPECT_FALSE(parse_duration(text)) << text;
}

TEST(Text, PrintableKeepsWordsAndDefusesControls) {
  EXPECT_EQ(printable("größe\x1b[2J\n\xff\xc2\x9b"), "größe\\x1b[2J\\n\\xff\\u009b");
  EXPECT_TRUE(rc::check([](const std::string& text) {
    const auto shown = printable(text);
    RC_ASSERT(printable(shown) == shown);
    RC_ASSERT(std::none_of(shown.begin(), shown.end(), [](unsigned char c) { return c < ' '; }));
  }));
}

TEST(Text, ShellQuoteMakesOneWord) {
  EXPECT_EQ(shell_quote("-XX:+A=1"), "-XX:+A=1");
  EXPECT_EQ(shell_quote("a$b'; rm"), "'a$b'\\''; rm'");
  EXPECT_EQ(shell_quote(""), "''");
}

TEST(Bytes, NoOffsetLeadsOutOfASlice) {
  EXPECT_TRUE(rc::check([](const std::string& text, std::uint64_t offset, std::uint8_t size) {
    RC_ASSERT(slice(as_bytes(text), offset, size).has_value() ==
              (offset <= text.size() && offset + size <= text.size()));
  }));
}

TEST(File, StaysInsideARootAndOpensOnlyRegularFiles) {
  namespace fs = std::filesystem;
  const auto outside = fs::path(testing::TempDir()) / fmt::format("hotscope-file-{}", getpid());
  const auto root = outside / "root";
  fs::create_directories(root / "etc");
  std::ofstream(outside / "secret") << "outside";
  std::ofstream(root / "secret") << "inside";
  fs::create_symlink("../../secret", root / "etc/relative");
  fs::create_symlink("/secret", root / "etc/absolute");
  fs::create_symlink(outside / "secret", root / "etc/escape");
  fs::create_symlink("loop", root / "loop");
  mkfifo((root / "pipe").c_str(), S_IRWXU);

  for (const auto* path : {"/etc/relative", "/etc/absolute", "/../secret"}) {
    EXPECT_EQ(File::open_inside(root, path)->read_all(100).value(), "inside") << path;
  }
  for (const auto* path : {"/etc/escape", "/loop", "/pipe", "/etc"})
    EXPECT_FALSE(File::open_inside(root, path)) << path;
  EXPECT_FALSE(File::open(root / "pipe"));
  fs::remove_all(outside);
}

}  // namespace
}  // namespace hotscope
