#include "hotspot/second_look.hpp"

#include "base/clock.hpp"
#include "hotspot/layout/safepoints.hpp"

namespace hotscope::hotspot {
namespace {

constexpr Millis kStep{0.25};

struct Patience {
  Millis time = 500_ms;
  int looks = 256;
};

bool is_world_stopped(Vm& vm) {
  const auto layout = vm.layout<SafepointLayout>();
  return layout && vm.memory().fresh_number((*layout)->state, sizeof(std::int32_t)) == SafepointLayout::kSynchronized;
}

}  // namespace

bool prepare_second_look(Vm& vm) {
  auto& patience = vm.scratch<Patience>();
  if (!vm.target().is_live() || patience.looks-- <= 0) return false;
  while (patience.time > 0_ms && is_world_stopped(vm)) {
    const auto began = monotonic_now();
    sleep_for(kStep);
    patience.time -= monotonic_now() - began;
  }
  vm.forget_torn();
  return true;
}

}  // namespace hotscope::hotspot
