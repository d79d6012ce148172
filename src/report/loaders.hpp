#pragma once

#include <optional>
#include <vector>

#include "model/loaders.hpp"
#include "model/observation.hpp"
#include "report/page.hpp"

namespace hotscope::report {

/// A group whose class has the key "class", which no C++ field can be named.
struct LoaderGroupView {
  LoaderGroup group;

  template <class Visit>
  void for_each_field(Visit&& visit) const {
    group.for_each_field(
        [&](std::string_view name, const auto& field) { visit(name == "loader_class" ? "class" : name, field); });
  }
};

struct LoadersView {
  Jvm jvm;
  std::optional<Count> total;
  std::optional<Count> classes;
  std::optional<Count> unloaded_classes;
  std::optional<ByteCount> metaspace;
  Part<std::vector<LoaderGroupView>> groups;
  HOTSCOPE_FIELDS(jvm, total, classes, unloaded_classes, metaspace, groups)
};

Result<LoadersView> loaders_view(const Series& run);
void write(Page& page, const LoadersView& view);

}  // namespace hotscope::report
