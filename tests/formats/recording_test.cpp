#include <map>

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "dump_support.hpp"
#include "formats/jfr/chunk.hpp"
#include "model/code_cache.hpp"
#include "model/deopts.hpp"
#include "model/gc.hpp"
#include "model/loaders.hpp"
#include "model/safepoints.hpp"
#include "model/tables.hpp"

namespace hotscope::formats::testing {
namespace {

using Numbers = std::vector<std::uint64_t>;

std::string varints(const Numbers& numbers) {
  std::string bytes;
  for (auto rest : numbers) {
    for (int size = 0; rest >= 0x80 && size < 8; rest >>= 7U, ++size) bytes += static_cast<char>(rest | 0x80U);
    bytes += static_cast<char>(rest);
  }
  return bytes;
}

/// Writes a chunk whose fields are all longs, and whose ticks are milliseconds of uptime.
class ChunkWriter {
 public:
  using Fields = std::vector<std::pair<std::string, std::uint64_t>>;

  ChunkWriter& add(const std::string& type, const Fields& fields) {
    const auto [id, is_new] = ids_.emplace(type, kLong + 1 + ids_.size());
    if (is_new) types_ += element("class", {{"name", type}, {"id", std::to_string(id->second)}}, fields.size());
    std::string content = varints({id->second});
    for (const auto& [name, value] : fields) {
      if (is_new) types_ += element("field", {{"name", name}, {"class", std::to_string(kLong)}}, 0);
      content += varints({value});
    }
    events_ += with_size(content);
    return *this;
  }

  std::string finish(std::uint64_t from_ms, std::uint64_t until_ms) {
    auto tree = element("root", {}, ids_.size() + 1);
    tree += element("class", {{"name", "long"}, {"id", std::to_string(kLong)}}, 0) + types_;
    const auto metadata = with_size(varints({0, 0, 0, 0, string_count_}) + strings_ + tree);
    const auto at = jfr::Header::kSize + events_.size();
    auto header = std::string(jfr::kMagic) + std::string{0, 2, 0, 1};
    for (const auto number :
         Numbers{at + metadata.size(), 0, at, from_ms * 1'000'000, (until_ms - from_ms) * 1'000'000, from_ms, 1'000}) {
      for (int shift = 56; shift >= 0; shift -= 8) header += static_cast<char>(number >> shift);
    }
    header.resize(jfr::Header::kSize);
    return header + events_ + metadata;
  }

 private:
  static constexpr std::uint64_t kLong = 2;

  /// The size counts itself, so it is padded to two bytes.
  static std::string with_size(const std::string& content) {
    const auto size = content.size() + 2;
    return std::string{static_cast<char>(size | 0x80U), static_cast<char>(size >> 7U)} + content;
  }

  std::uint64_t index_of(const std::string& text) {
    strings_ += varints({3, text.size()}) + text;
    return string_count_++;
  }

  std::string element(const std::string& name, const std::map<std::string, std::string>& attributes,
                      std::size_t children) {
    auto bytes = varints({index_of(name), attributes.size()});
    for (const auto& [key, value] : attributes) bytes += varints({index_of(key), index_of(value)});
    return bytes + varints({children});
  }

  std::map<std::string, std::uint64_t> ids_;
  std::string types_;
  std::string strings_;
  std::uint64_t string_count_ = 0;
  std::string events_;
};

TEST(Recording, FillsEveryPartThatItHolds) {
  const auto seen = read(fixture("recording/jdk21-system-gc.jfr"));
  EXPECT_EQ(fact(seen, "events"), 501);
  const auto& run = seen.runs.at(0);
  EXPECT_EQ(seen.runs.size(), 1);
  EXPECT_EQ(run.jvm.version, "21.0.10");
  EXPECT_EQ(run.latest(&Observation::gc).value()->stretches.at(0).collections, Count{64});
  EXPECT_EQ(run.latest(&Observation::safepoints).value()->recent.at(0).requester, "main");
  EXPECT_EQ(run.latest(&Observation::loaders).value()->total, Count{3});
  EXPECT_EQ(run.latest(&Observation::code_cache).value()->segments.size(), 3);
  EXPECT_EQ(run.latest(&Observation::tables).value()->tables.at(0).name, "StringTable");
  EXPECT_EQ(named(*run.latest(&Observation::threads).value().at, "main").name, "main");
}

TEST(Recording, SurvivesAnyDamageAndAnyCut) {
  const auto whole = fixture("recording/jdk21-system-gc.jfr");
  std::uint64_t random = 1;
  for (int round = 0; round < 20; ++round) {
    auto bytes = whole;
    random = random * 6364136223846793005U + 1442695040888963407U;
    const auto at = 4 + (random >> 33U) % (whole.size() - 4);
    bytes[at] = static_cast<char>(random >> 25U);
    const auto damaged = read(bytes);
    EXPECT_TRUE(fact(damaged, "chunks") == 1 || !damaged.inputs[0].problem.empty());
    const auto cut = read(whole + whole.substr(0, at));
    EXPECT_EQ(fact(cut, "events"), 501);
    EXPECT_TRUE(contains(cut.inputs[0].problem, "cut off"));
  }
}

TEST(Recording, RefusesAHugeChunkAndTheOldFormatByTheirHeaders) {
  auto bytes = fixture("recording/jdk21-system-gc.jfr");
  bytes[10] = 1;
  EXPECT_TRUE(contains(read(bytes).inputs.at(0).problem, "larger than 512 MB"));
  bytes[5] = 0;
  EXPECT_TRUE(contains(read(bytes).inputs.at(0).problem, "Mission Control"));
}

TEST(Recording, ReadsAndSkipsNumbersOfEveryWidth) {
  EXPECT_TRUE(rc::check([](Numbers numbers, bool mostly_short) {
    for (auto& number : numbers) number >>= mostly_short && number % 8 != 0 ? number % 64 : 0;
    const auto bytes = varints(numbers);
    jfr::Cursor cursor(bytes, 0);
    for (std::size_t i = 0; i < numbers.size(); ++i) {
      RC_ASSERT((i % 2 == 0 ? cursor.varint() : cursor.small_varint()) == numbers[i]);
      jfr::Cursor skipping(bytes, 0);
      skipping.skip_varints(i + 1);
      RC_ASSERT(skipping.position() == cursor.position() && !skipping.failed());
    }
    RC_ASSERT(cursor.left() == 0U && !cursor.failed());
    jfr::Cursor cut(std::string_view(bytes).substr(0, bytes.size() - 1), 0);
    cut.skip_varints(std::max<std::size_t>(numbers.size(), 1));
    RC_ASSERT(cut.failed());
  }));
}

TEST(Recording, CountsEachTrapWhereManySitesTakeTurns) {
  constexpr std::uint64_t kTraps = 30'000;
  ChunkWriter chunk;
  for (auto time = kTraps; time > 0; --time) {
    const auto bci = time % 3 == 0 ? 7 : 1'000 + time;
    chunk.add("jdk.Deoptimization", {{"startTime", time}, {"eventThread", time % 2}, {"bci", bci}});
  }
  const auto deopts = *only(chunk.finish(0, kTraps)).deopts;
  EXPECT_EQ(deopts.traps->at(0).count, Count{kTraps});
  const auto& busiest = deopts.sites->at(0);
  EXPECT_TRUE(busiest.bci == 7 && busiest.count == Count{kTraps / 3});
  EXPECT_TRUE(busiest.first == 3_ms && busiest.last == 30_s);
}

TEST(Recording, ReadsEachChunkByItsOwnMetadata) {
  std::string bytes;
  for (std::uint64_t from = 0; from < 60; from += 10) {
    ChunkWriter::Fields fields{{"startTime", from + 1}, {"bci", 7}, {"compileId", 9}};
    if (from >= 30) std::swap(fields[0], fields[1]);
    bytes += ChunkWriter().add("jdk.Deoptimization", fields).finish(from, from + 10);
  }
  const auto seen = read(bytes);
  const auto sites = *seen.runs.at(0).latest(&Observation::deopts).value()->sites;
  ASSERT_EQ(sites.size(), 1);
  EXPECT_TRUE(sites[0].bci == 7 && sites[0].count == Count{6});
  EXPECT_TRUE(sites[0].first == 1_ms && sites[0].last == 51_ms);
}

TEST(Recording, CountsTheStallsOfACycleThatEndsInTheNextChunk) {
  const auto bytes = ChunkWriter().add("jdk.ZAllocationStall", {{"startTime", 8}}).finish(0, 10) +
                     ChunkWriter().add("jdk.GarbageCollection", {{"startTime", 5}, {"duration", 9}}).finish(10, 20);
  EXPECT_EQ(only(bytes).gc->stretches.at(0).stalls, Count{1});
}

}  // namespace
}  // namespace hotscope::formats::testing
