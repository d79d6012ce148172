// Safepoint, GC and compilation logs, and fatal error logs.
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "dump_support.hpp"
#include "formats/crash/crash_lines.hpp"
#include "model/code_cache.hpp"
#include "model/crash.hpp"
#include "model/deopts.hpp"
#include "model/events.hpp"
#include "model/execution.hpp"
#include "model/flags.hpp"
#include "model/gc.hpp"
#include "model/safepoints.hpp"

namespace hotscope::formats::testing {
namespace {

std::string pause_line(std::string_view prefix, std::string_view operation, std::int64_t nanos) {
  return fmt::format(
      "{} Safepoint \"{}\", Time since last: 1000000000 ns, Reaching safepoint: 1000 ns, At safepoint: 5 ns, "
      "Total: {} ns\n",
      prefix, operation, nanos);
}

TEST(SafepointLog, TellsTheUptimeFromEveryDecorator) {
  const auto uptime = [](std::string_view prefix) { return only(pause_line(prefix, "Cleanup", 1)).uptime; };
  EXPECT_EQ(uptime("[12.500s][info][safepoint]"), 12'500_ms);
  EXPECT_EQ(uptime("[12,500s]"), 12'500_ms);
  EXPECT_EQ(uptime("[1643474091642ms][233ms][4242][4243]"), 233_ms);
  EXPECT_EQ(uptime("[9000000000000000ns][2000000ns]"), 2_ms);
  EXPECT_EQ(uptime("[9000000000000000ns]"), std::nullopt);
  EXPECT_EQ(uptime("[2022-01-29T16:34:51.642+0000][4242]"), std::nullopt);
  EXPECT_EQ(only(pause_line("[2022-01-29T17:34:51.500+0100]", "Cleanup", 1)).taken_at, 1'643'474'091'500_ms);
}

TEST(SafepointLog, ALineWrappedAnywherePastItsNameCountsAndOneCutOffIsNamed) {
  const auto line = pause_line("[1.000s]", "ThreadDump", 123'456'789);
  for (auto at = line.find(','); at < line.size() - 1; ++at) {
    const auto seen = read(line.substr(0, at) + "\n" + line.substr(at));
    EXPECT_EQ(seen.inputs.at(0).problem, "") << at;
    const auto& pause = seen.runs.at(0).observations.at(0).safepoints->recent.at(0);
    EXPECT_TRUE(pause.total == from_nanos(123'456'789) && pause.sync == from_nanos(1'000)) << at;
  }
  EXPECT_TRUE(contains(read(line + line.substr(0, 60)).inputs.at(0).problem, "cut off"));
}

TEST(SafepointLog, NewestFirstIsRefusedWithItsCause) {
  std::string text;
  for (int second = 20; second > 0; --second) text += pause_line(fmt::format("[{}.000s]", second), "Cleanup", 1);
  const auto seen = read(text);
  EXPECT_TRUE(seen.runs.empty() && contains(seen.inputs.at(0).problem, "newest first"));
}

TEST(CompilationLog, ALineThatLostItsUptimeIsNoRestart) {
  EXPECT_EQ(
      read("5000 44 3 a.B::c (9 bytes)\n5001 done\n45 3 a.B::d (9 bytes)\n5002 46 4 a.B::c (9 bytes)\n").runs.size(),
      1);
  EXPECT_EQ(read("5000 44 3 a.B::c (9 bytes)\n45 1 3 a.B::d (9 bytes)\n").runs.size(), 2);
}

TEST(SafepointLog, SumsMatchThePausesHoweverManyThereAre) {
  EXPECT_TRUE(rc::check([] {
    const auto lengths =
        *rc::gen::nonEmpty(rc::gen::scale(3, rc::gen::container<std::vector<int>>(rc::gen::inRange(1, 900))));
    std::string log;
    Millis total;
    for (std::size_t i = 0; i < lengths.size(); ++i) {
      log += pause_line(fmt::format("[{}.000s]", i + 1), "ThreadDump", lengths[i] * 1'000'000);
      total += 1_ms * lengths[i];
    }
    const auto pauses = *only(log).safepoints;
    RC_ASSERT(pauses.operations.at(0).total.value == total.value);
    RC_ASSERT(pauses.operations[0].longest.total.value == *std::max_element(lengths.begin(), lengths.end()));
    RC_ASSERT(pauses.recent.size() <= 64U && pauses.recent.back().total.value == lengths.back());
  }));
}

TEST(SafepointLog, CountsAPauseThatIsLoggedInTwoFormsOnce) {
  for (const auto* name : {"vm_log/jdk8-timeout.txt", "vm_log/jdk11-timeout.txt", "vm_log/jdk17-timeout.txt"}) {
    const auto pauses = *only(fixture(name)).safepoints;
    const auto& slowest = pauses.slowest_syncs.at(0);
    EXPECT_EQ(slowest.operation, "ParallelGCSystemGC") << name;
    EXPECT_EQ(slowest.late_threads, std::vector<std::string>{"cruncher"}) << name;
    EXPECT_GT(slowest.sync, 900_ms) << name;
    EXPECT_LT(pauses.slowest_syncs.at(1).sync, 1_ms) << name;
  }
}

TEST(SafepointLog, ReadsTheTableOfNewerJdks) {
  const auto pause = only("[1.500s][debug][safepoint,stats] ThreadDump [ 11 0 ][ 2000000 5000 1000000 3005000 ] 0\n")
                         .safepoints->recent.at(0);
  EXPECT_EQ(pause.sync, 2_ms);
  EXPECT_DOUBLE_EQ(pause.total.value, 3.005);
}

TEST(SafepointLog, StartsANewRunWhereTheUptimeGoesBack) {
  EXPECT_EQ(read(pause_line("[50.000s]", "A", 1) + pause_line("[49.900s]", "B", 1)).runs.size(), 1);
  EXPECT_EQ(read(pause_line("[50.000s]", "A", 1) + pause_line("[0.100s]", "B", 1)).runs.size(), 2);
}

TEST(GcLog, JoinsTheLinesOfAnEntryThatOtherOutputBroke) {
  const auto seen = only(
      "0.168: [Full GC (Allocation Failure) 0.168: [CMS0.169: [CMS-concurrent-mark: 0.009/0.009 secs] [Times: "
      "user=0.01]\n"
      "a line of the application\n"
      " (concurrent mode failure): 300K->300K(400K), 0.02 secs] 900K->800K(1000K), [Metaspace: 3K->2K(9K)], 0,2500 "
      "secs]\n"
      "0.420: Total time for which application threads were stopped: 0,2510 seconds\n");
  const auto stretch = seen.gc->stretches.at(0);
  EXPECT_EQ(stretch.paused, 250_ms);
  EXPECT_EQ(stretch.full_collections, Count{1});
  EXPECT_EQ(stretch.mean_used_after, 800_KB);
  EXPECT_EQ(stretch.mean_freed, 100_KB);
  EXPECT_EQ(stretch.cause, "Allocation Failure");
  EXPECT_EQ(seen.gc->heap_limit, 1000_KB);
  EXPECT_EQ(seen.memory->metaspace->used, 2_KB);
  EXPECT_TRUE(is_gc_operation(seen.safepoints->operations.at(0).operation));
}

TEST(GcLog, ReadsEachCollector) {
  const auto gc = [](const std::string& name) { return *only(fixture("vm_log/" + name)).gc; };
  EXPECT_EQ(gc("jdk8-cms-thrash.txt").collector, "CMS");
  EXPECT_EQ(gc("jdk8-cms-thrash.txt").stretches.at(0).full_collections, Count{76});
  EXPECT_GT(gc("jdk8-g1.txt").stretches.at(0).mean_used_after, 6_MB);
  EXPECT_EQ(gc("jdk17-shenandoah.txt").heap_limit, 48_MB);
  EXPECT_GT(gc("jdk17-shenandoah.txt").stretches.at(0).in_cycles, 10_ms);
  const auto z = gc("jdk25-zgc-thrash.txt").stretches.at(0);
  EXPECT_GT(busy_share(z), Share{0.8});
  EXPECT_GT(z.stalls, Count{10});
  EXPECT_EQ(z.paused, 0_ms);
}

TEST(GcLog, KeepsAnEarlyEpisodeOfALongLog) {
  std::string log;
  for (int i = 1; i <= 20'000; ++i) {
    log += fmt::format("[{}.000s] GC({}) Pause Full (System.gc()) 9M->9M(10M) {}.000ms\n", i, i, i / 20 == 5 ? 900 : 1);
  }
  const auto stretches = only(log).gc->stretches;
  EXPECT_LE(stretches.size(), 121);
  EXPECT_TRUE(
      std::any_of(stretches.begin(), stretches.end(), [](const auto& each) { return busy_share(each) > Share{0.8}; }));
}

TEST(VmLog, ReadsWarningsAmidOtherOutput) {
  const auto seen = only(
      "serving\nOpenJDK 64-Bit Server VM warning: CodeCache is full. Compiler has been disabled.\n"
      "CodeCache: size=3072Kb used=2500Kb max_used=3000Kb free=572Kb\n"
      "[5.0s][warning][gc,alloc] worker: Retried waiting for GCLocker too often allocating 256 words\n");
  EXPECT_EQ(seen.code_cache->compilers_off, true);
  EXPECT_EQ(seen.code_cache->segments.at(0).used, 2500_KB);
  EXPECT_EQ(seen.execution->gc_locker->allocations_failed, Count{1});
}

TEST(CompilationLog, TiesTrapsToTheCodeThatWasCompiled) {
  const auto seen = only(fixture("compilation/jdk17-log.xml"));
  const MethodId helper{"PoisonedHelper$Codec::applyAsInt", "(II)I"};
  EXPECT_EQ(seen.deopts->decompiles->at(0).method, helper);
  EXPECT_EQ(seen.deopts->decompiles->at(0).count, Count{3});
  const auto& sites = *seen.deopts->sites;
  const auto inner = std::find_if(sites.begin(), sites.end(), [](const auto& site) { return site.bci == 4; });
  ASSERT_NE(inner, sites.end());
  EXPECT_EQ(inner->method.name, "PoisonedHelper$Codec::legacy");
  EXPECT_EQ(inner->compiled, helper);
  EXPECT_EQ(std::count(inner->inlined.begin(), inner->inlined.end(), MethodId{"PoisonedHelper$Codec::legacy", "(I)I"}),
            1);
}

constexpr std::string_view kLateInlining =
    "<start_compile_thread name='C2 CompilerThread0' thread='1' process='2' stamp='1.000'/>\n"
    "<task compile_id='7' method='A &lt;init&gt; ()V' bytes='9' stamp='10.000'>\n"
    "<type id='1' name='void'/>\n<klass id='2' name='p/A' flags='1'/>\n"
    "<method id='3' holder='2' name='root' return='1'/>\n<method id='4' holder='2' name='mid' return='1' "
    "arguments='2'/>\n"
    "<method id='5' holder='2' name='late' return='1'/>\n"
    "<parse method='3' stamp='10.000'>\n<bc code='1' bci='6'/>\n<parse method='4' stamp='10.000'>\n</parse>\n</parse>\n"
    "<late_inline method='5'>\n<jvms bci='8' method='4'/>\n<jvms bci='6' method='3'/>\n</late_inline>\n"
    "<parse method='5' stamp='12.000'>\n</parse>\n";

TEST(CompilationLog, HangsALateInlineUnderItsCaller) {
  const auto seen = only(std::string(kLateInlining) + "<task_done success='1' stamp='50.000'/>\n</task>\n");
  const auto task = seen.compilers->longest_finished.at(0).task;
  EXPECT_EQ(task.method.name, "A::<init>");
  EXPECT_EQ(*task.age, 40_s);
  ASSERT_EQ(task.inline_tree->size(), 3);
  EXPECT_EQ(task.inline_tree->at(1).method, (MethodId{"p.A::mid", "(Lp/A;)V"}));
  EXPECT_EQ(task.inline_tree->at(2).depth, 2);
  EXPECT_EQ(task.inline_tree->at(2).caller_bci, 8);
}

TEST(CompilationLog, DoesNotTakeACutOffFileForAnEndlessCompile) {
  const auto seen = only("<nmethod compile_id='9' method='B b ()V' stamp='900.000'/>\n" + std::string(kLateInlining));
  EXPECT_EQ(*seen.compilers->threads.at(0).task->age, 2_s);
}

TEST(CompilationLog, CountsOnlyTheLossOfOptimizedCode) {
  const auto seen = only(
      "10 1   3  a.B::c (5 bytes)\n20 2   4  a.B::c (5 bytes)\n20 1   3  a.B::c (5 bytes)   made not entrant\n"
      "30 2   4  a.B::c (5 bytes)   made not entrant\n40 2   4  a.B::c (5 bytes)   made zombie\n");
  EXPECT_EQ(seen.deopts->decompiles->at(0).count, Count{1});
  EXPECT_FALSE(seen.deopts->traps);
  EXPECT_EQ(fact(read("[0.1s][debug][jit,compilation]    7 %  4  a.B::c @ 2 (5 bytes)\n"), "compilations"), 1);
  EXPECT_EQ(fact(read(fixture("compilation/jdk25-print.txt")), "compilations"), 64);
}

TEST(FatalErrorLog, ReadsEveryKindOfFrame) {
  const auto frame = [](std::string_view text) { return parse_crash_frame(text).value(); };
  EXPECT_EQ(frame("V  [libjvm.so+0x1]  Loop::split(Node*) [clone .part.1]+0xc61").name.view(), "Loop::split");
  EXPECT_EQ(frame("C  [libzip.so+0x12d]").name.view(), "libzip.so+0x12d");
  EXPECT_EQ(frame("j  a.B.c(I)V+14 java.base@17").bci, 14);
  const auto compiled = frame("J 1234% c2 a.B.<init>(I)V java.base@17 (20 bytes) @ 0x7f [0x7e+0x1]");
  EXPECT_EQ(compiled.name.view(), "a.B::<init>");
  EXPECT_EQ(compiled.signature.view(), "(I)V");
  EXPECT_FALSE(parse_crash_frame("Java frames: (J=compiled Java code)"));
}

TEST(FatalErrorLog, ReadsATaskWithOrWithoutItsUptime) {
  for (const auto* text : {"C2:   3440 273   !   4       a.B::c (8 bytes)", "C2:3440  273    b        a.B::c (8 bytes)",
                           "C2 CompilerThread1   3440 273   !   4       a.B::c (8 bytes)",
                           "C2 CompilerThread13440 273       4       a.B::c (8 bytes)"}) {
    EXPECT_EQ(parse_crash_task(text).value().id, 273) << text;
  }
}

TEST(FatalErrorLog, FillsEveryPartThatItHolds) {
  const auto seen = only(fixture("hs_err/jdk17-compiler.txt"));
  EXPECT_EQ(seen.crash->signal_code, "SEGV_ACCERR");
  EXPECT_EQ(seen.crash->memory.heap_limit, 32_MB);
  EXPECT_EQ(named(seen, "C2 CompilerThread0").frames.front().name.view(), "ciObjectFactory::create_new_metadata");
  EXPECT_EQ(seen.flags->collector(), "G1");
  EXPECT_EQ(seen.code_cache->compilers_off, false);
  EXPECT_GT(seen.memory->tracked->committed, 32_MB);
  EXPECT_GT(*seen.memory->resident, 10_MB);
  EXPECT_EQ(only(fixture("hs_err/jdk8-native-memory.txt")).crash->allocation->size, ByteCount{126'976});
}

TEST(FatalErrorLog, KeepsNoExceptionMessage) {
  const auto log = fixture("hs_err/jdk8-native-memory.txt");
  ASSERT_TRUE(contains(log, "41112222"));
  const auto seen = only(log);
  for (const auto& event : seen.events->events) EXPECT_FALSE(contains(event.text, "41112222")) << event.text;
}

TEST(FatalErrorLog, GivesWayToWhatFollowsWhereItIsCutOff) {
  const auto log = fixture("hs_err/jdk25-unsafe.txt");
  const auto seen = read(std::string(before(log, "siginfo")) + fixture("threaddump/jdk8-deadlock.txt"));
  EXPECT_EQ(seen.inputs.size(), 2);
}

}  // namespace
}  // namespace hotscope::formats::testing
