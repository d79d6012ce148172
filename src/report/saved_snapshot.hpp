#pragma once

#include <string>

#include "report/diagnosis.hpp"

namespace hotscope::report {

struct SavedSnapshot {
  std::string path;
  ByteCount size;
  Jvm jvm;
  HOTSCOPE_FIELDS(path, size, jvm)
};

inline void write(Page& page, const SavedSnapshot& saved) {
  page.line("Saved {} ({}) of {}.", saved.path, saved.size, describe(saved.jvm));
  page.line("It holds the names of threads, classes and methods, and no application data.");
  page.line("Read it anywhere: hotscope diagnose {}", shell_quote(saved.path));
}

}  // namespace hotscope::report
