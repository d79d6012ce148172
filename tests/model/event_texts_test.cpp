#include "model/event_texts.hpp"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

namespace hotscope {
namespace {

RC_GTEST_PROP(EventTexts, KeepNothingOfAnExceptionsMessage, (const std::string& message)) {
  const auto text =
      "Exception <a 'java/io/IOException'{0x00000000e0}: " + message + "> (0x00000000e0) thrown at [a.cpp]";
  RC_ASSERT(without_exception_message(text) == "Exception java.io.IOException");
}

TEST(EventTexts, KeepOnlyTheNameOfALibrary) {
  EXPECT_EQ(without_exception_message("Loaded shared library /tmp/secret dir/libx.so"),
            "Loaded shared library libx.so");
  EXPECT_EQ(without_exception_message("Loading shared library /secret/libx.so failed, /secret/libx.so: no such file"),
            "Loading shared library libx.so failed");
}

TEST(EventTexts, ChargeEachOperationOfASharedSafepointItsOwnTime) {
  const std::vector<Event> events{
      {.time = 5_ms, .text = "Executing VM operation: PrintThreads done"},
      {.time = 10_ms, .text = "Executing VM operation: RevokeBias"},
      {.time = 11_ms, .text = "Executing coalesced safepoint VM operation: ParallelGCSystemGC"},
      {.time = 3'011_ms, .text = "Executing coalesced safepoint VM operation: ParallelGCSystemGC done"},
      {.time = 3'012_ms, .text = "Executing VM operation: RevokeBias done"},
      {.time = 4_s, .text = "Executing non-safepoint VM operation: HandshakeAllThreads (Deoptimize)"},
      {.time = 5_s, .text = "Executing non-safepoint VM operation: HandshakeAllThreads (Deoptimize) done"},
      {.time = 6_s, .text = "Executing safepoint VM operation: G1CollectFull (System.gc())"}};
  const auto [finished, open] = pauses_in(events);
  ASSERT_EQ(finished.size(), 2);
  EXPECT_EQ(std::tie(finished[0].operation, finished[0].total), std::make_tuple("RevokeBias", 1_ms));
  EXPECT_EQ(std::tie(finished[1].operation, finished[1].total), std::make_tuple("ParallelGCSystemGC", 3_s));
  EXPECT_EQ(open.value().operation, "G1CollectFull");
}

TEST(EventTexts, NameATrapWhoseDescriptorWasCutOff) {
  const std::vector<Event> events{
      {.text = "Uncommon trap: reason=unstable_if action=none pc=0x7f10 method=a.B.run(Ljava/la"}};
  const auto [site, pc] = traps_in(events).at(0);
  EXPECT_EQ(site.method, (MethodId{"a.B::run", ""}));
  EXPECT_FALSE(site.bci);
  EXPECT_EQ(pc, Address{0x7f10});
}

}  // namespace
}  // namespace hotscope
