// The output of `compilers`.
#pragma once

#include "model/compilers.hpp"
#include "model/observation.hpp"
#include "report/page.hpp"

namespace hotscope::report {

struct CompilersView {
  struct Entry {
    CompilerThread thread;
    std::string phase;

    template <class Visit>
    void for_each_field(Visit&& visit) const {
      thread.for_each_field(visit);
      visit("phase", phase);
    }
  };
  Jvm jvm;
  std::vector<Entry> threads;
  Part<std::vector<CompileQueue>> queues;
  std::vector<FinishedCompile> longest_finished;
  HOTSCOPE_FIELDS(jvm, threads, queues, longest_finished)
};

Result<CompilersView> compilers_view(const Series& run);

/// Unless `whole_trees`, an inline tree is cut down to its heavy branches.
void write(Page& page, const CompilersView& view, bool whole_trees);

}  // namespace hotscope::report
