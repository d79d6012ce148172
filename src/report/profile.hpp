// The views of `profile`.
#pragma once

#include <string>
#include <vector>

#include "model/jvm.hpp"
#include "model/sample_table.hpp"
#include "report/page.hpp"

namespace hotscope::report {

struct ThreadCost {
  std::string name;
  Count samples;
  HOTSCOPE_FIELDS(name, samples)
};

struct FunctionCost {
  std::string name;
  Count self;          // Samples in the function itself.
  Count total;         // With those in what it calls.
  std::string caller;  // The Java method under which most of `self` lies.
  HOTSCOPE_FIELDS(name, self, total, caller)
};

struct ProfileView {
  Jvm jvm;
  std::optional<Millis> span;
  std::optional<Millis> interval;
  std::optional<Millis> cpu;  // What the whole JVM used meanwhile.
  Count samples;
  Count unfinished;                     // Samples whose stack does not reach the thread's root.
  std::vector<ThreadCost> threads;      // Most samples first.
  std::vector<FunctionCost> functions;  // Most `self` first.
  std::vector<Frame> frames;
  std::vector<IndexedStack> stacks;  // Most samples first.
  HOTSCOPE_FIELDS(jvm, span, interval, cpu, samples, unfinished, threads, functions, frames, stacks)
};

ProfileView summarise(Jvm jvm, SampleTable table);

void write(Page& page, const ProfileView& view);

/// A line for each stack, root first, with its samples: what flame graph tools read.
std::string to_collapsed(const ProfileView& view, bool by_thread);

/// One HTML page that needs no network.
std::string to_flame_graph(const ProfileView& view, bool by_thread);

}  // namespace hotscope::report
