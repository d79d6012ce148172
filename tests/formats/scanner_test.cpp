#include "formats/text/scanner.hpp"

#include <string>

#include <gtest/gtest.h>

namespace hotscope::formats::testing {
namespace {

TEST(Scanner, EndsAWordAtTheFirstBlankWhereverItIs) {
  for (std::size_t size = 1; size < 20; ++size) {
    for (const auto* rest : {"", " ", "\tb", " \x01!b c d e f g h"}) {
      const auto word = std::string("a\xa0\x89!\x08\x01\x1f\xff\n)_0123456789").substr(0, size);
      EXPECT_EQ(Scanner(" \t" + word + rest).word(), word);
    }
  }
}

TEST(Scanner, RefusesNumbersThatAreTooLong) {
  EXPECT_EQ(Scanner("0x0fFFFFFFFFFFFFFFF>").hex(), ~std::uint64_t{0});
  EXPECT_FALSE(Scanner("0x10000000000000000").hex() || Scanner("0x").hex());
  EXPECT_EQ(Scanner("999999999999999,5").decimal(), 999'999'999'999'999.5);
  EXPECT_FALSE(Scanner("1000000000000000").integer() || Scanner("2147483648").small_integer());
}

}  // namespace
}  // namespace hotscope::formats::testing
