#include <algorithm>
#include <random>

#include <gtest/gtest.h>

#include "dump_support.hpp"

namespace hotscope::formats::testing {
namespace {

/// Each run's tasks with their threads' ages: "c@10 c@20 | d@5".
std::string outline(const Case& seen) {
  std::string text;
  for (const auto& run : seen.runs) {
    if (!text.empty()) text += "| ";
    for (const auto& observation : run.observations) {
      if (observation.compilers) {
        const auto& thread = observation.compilers->threads.at(0);
        text += fmt::format("{}@{}", thread.task->method.member(), seconds(*thread.elapsed));
      }
      if (observation.memory) text += fmt::format("={}", observation.memory->tracked->committed.value >> 20);
      text += ' ';
    }
  }
  return std::string(trim(text));
}

std::string summary(int megabytes) {
  return fmt::format("Native Memory Tracking:\nTotal: reserved={0}MB, committed={0}MB\n", megabytes);
}

TEST(Join, TopAndPstackMeetTheDumpByThreadId) {
  const auto seen = read(fixture("top/jdk8-compiling.txt") + fixture("native_stack/jdk8-compiling.txt") +
                         fixture("threaddump/jdk8-compiling.txt"));
  ASSERT_EQ(seen.runs.size(), 1);
  const auto dump = seen.runs[0].latest(&Observation::threads).value();
  const auto& compiler = dump.at->compilers->threads.at(1);
  EXPECT_EQ(compiler.name, "C2 CompilerThread0");
  EXPECT_GT(compiler.recent_cpu, Share{0.6});
  EXPECT_GT(compiler.cpu, 7_s);
  EXPECT_EQ(compiler_phase(*compiler.frames), "escape analysis");
  // The first thread's row holds the whole process's figures.
  EXPECT_FALSE(named(*dump.at, "java").recent_cpu);
  for (const auto& observation : seen.runs[0].observations) EXPECT_EQ(observation.compilers->threads.size(), 2);
}

TEST(Join, ABacktraceMayFollowAnEntryAtOnce) {
  const auto seen = only(
      "\"C2 CompilerThread0\" #5 daemon prio=9 tid=0x1 nid=0x28 runnable\n"
      "$ pstack 40\n#0  0xf6c9b8f9 in PhaseIterGVN::optimize() () from libjvm.so\n");
  EXPECT_EQ(named(seen, "C2 CompilerThread0").java_id, 5);
  EXPECT_EQ(seen.compilers->threads.at(0).frames->size(), 1);
}

TEST(Join, EntriesInAnyOrderGiveTheSameRuns) {
  std::vector<std::string> entries{compiling(7, 5, 10, 1, "a.B::c"),  compiling(7, 15, 20, 1, "a.B::c"),
                                   compiling(7, 25, 30, 1, "a.B::c"), compiling(8, 1, 5, 2, "a.B::d"),
                                   compiling(8, 21, 25, 2, "a.B::d"), compiling(9, 9, 12, 3, "a.E::f")};
  std::mt19937 random(1);
  for (int round = 0; round < 20; ++round) {
    std::shuffle(entries.begin(), entries.end(), random);
    const auto text = "We added -XX:CompileCommand=exclude,a.B::c, then 'exclude,a/B.d'.\n" + join(entries, "Then:\n");
    EXPECT_EQ(outline(read(text)), "c@10 c@20 c@30 | d@5 d@25 | f@12");
  }
}

TEST(Join, CountersTellRunsApartWhoseIdsAreTheSame) {
  EXPECT_EQ(outline(read(compiling(7, 50, 60, 1, "a.B::c") + compiling(7, 20, 70, 2, "a.B::d"))), "c@60 | d@70");
  EXPECT_EQ(outline(read(compiling(7, 5, 60, 1, "a.B::c") + compiling(7, 50, 70, 2, "a.B::d"))), "c@60 | d@70");
  EXPECT_EQ(outline(read(compiling(7, 5, 60, 1, "a.B::c") + compiling(7, 6, 70, 1, "a.B::d"))), "c@60 | d@70");
  EXPECT_EQ(outline(read(compiling(7, 5, 60, 1, "a.B::c") + compiling(7, 6, 70, 2, "a.B::d"))), "c@60 d@70");
}

TEST(Join, AMemorySummaryGoesWithTheDumpOfItsMoment) {
  const auto early = compiling(7, 5, 10, 1, "a.B::c");
  const auto late = compiling(7, 15, 20, 1, "a.B::c");
  EXPECT_EQ(outline(read(late + summary(2) + early + summary(1))), "c@10=1 c@20=2");
  EXPECT_EQ(outline(read(summary(1) + early + summary(2) + late)), "c@10=1 c@20=2");
  EXPECT_EQ(outline(read(early + late + summary(1) + summary(2))), "c@10=1 c@20=2");
  EXPECT_EQ(outline(read(early + late + summary(2))), "c@10 c@20=2");
  EXPECT_EQ(outline(read(early + summary(1) + summary(3))), "c@10=1 =3");
}

TEST(Join, TopGoesWithTheNearestDump) {
  std::string text =
      "top - 10:00:20 up 1 day\nPID USER PR NI VIRT RES SHR S %CPU %MEM TIME+ COMMAND\n"
      "7 a 20 0 9g 1g 1m R 99 3 0:09.00 C2 CompilerThre\n8 a 20 0 9g 1g 1m S 0 3 0:00.00 VM Thread\n";
  for (const int second : {0, 10, 20}) {
    text += fmt::format("2024-03-01 10:00:{:02}\nFull thread dump VM (17+1):\n{}JNI global refs: 1\n", second,
                        compiling(7, second + 1, second + 2, 1, "a.B::c"));
  }
  const auto seen = read(text);
  ASSERT_EQ(seen.runs.at(0).observations.size(), 3);
  EXPECT_EQ(seen.runs[0].observations[2].compilers->threads.at(0).recent_cpu, Share{0.99});
}

TEST(Join, PidsAndVersionsKeepJvmsApart) {
  const auto dump = fixture("threaddump/jdk17-compiling.txt");
  EXPECT_EQ(read(dump + fixture("nmt/jdk17-diff.txt")).runs.size(), 1);
  EXPECT_EQ(read(dump + fixture("nmt/jdk25.txt")).runs.size(), 2);
  EXPECT_EQ(read(dump + fixture("threaddump/jdk8-compiling.txt")).runs.size(), 2);
}

TEST(Join, ADumpCutAnywhereShowsNothingThatTheWholeDoesNot) {
  const auto dump = fixture("threaddump/jdk17-compiling.txt");
  const auto whole = only(dump).compilers->threads.at(0);
  for (auto size = dump.find("\"C2"); size < dump.find("\"C1"); ++size) {
    const auto seen = read(dump.substr(0, size));
    EXPECT_FALSE(seen.inputs.at(0).problem.empty());
    const auto& compilers = seen.runs.at(0).observations.at(0).compilers;
    if (!compilers) continue;
    const auto& cut = compilers->threads.at(0);
    EXPECT_TRUE(!cut.cpu || cut.cpu == whole.cpu) << size;
    EXPECT_TRUE(!cut.tid || cut.tid == whole.tid) << size;
    EXPECT_TRUE(!cut.task || cut.task->method == whole.task->method) << size;
  }
}

}  // namespace
}  // namespace hotscope::formats::testing
