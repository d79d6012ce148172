#include "report/top.hpp"

#include <gtest/gtest.h>

#include "model/json.hpp"

namespace hotscope::report {
namespace {

TEST(Top, GivesNoFiguresForAJvmThatItCouldNotRead) {
  const TopView view{.jvms = {{.jvm = {.pid = Pid{42}}, .unread = "no permission"}}};
  Page page(false);
  write(page, view);
  EXPECT_TRUE(page.take().starts_with("JVM 42\nno permission\n"));
  EXPECT_FALSE(contains(to_json(view.jvms.front()), "threads"));
}

}  // namespace
}  // namespace hotscope::report
