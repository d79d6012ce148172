// Measures over time, laid out for drawing.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "model/history.hpp"

namespace hotscope::report {

/// Coordinates run from 0 to 100: x from the first sample to the last, y from the peak down to zero.
struct Timeline {
  struct Band {
    double x = 0;
    double width = 0;
    std::string rule;
  };

  std::string title;
  std::string last;
  std::string peak;
  std::string from;
  std::string to;
  std::string points;  // "x,y x,y ..."
  std::vector<Band> bands;
};

/// One for each measure that moved, with a band wherever a finding held.
std::vector<Timeline> timelines(std::span<const Sample> samples, std::span<const Episode> episodes = {});

}  // namespace hotscope::report
