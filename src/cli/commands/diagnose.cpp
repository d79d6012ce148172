#include "cli/source.hpp"
#include "report/diagnosis.hpp"
#include "rules/engine.hpp"

namespace hotscope::cli::commands {
namespace {

Result<Exit> run(CommandLine& line) {
  TargetOptions options{.window = 2_s};
  options.declare(line);
  bool verbose = false;
  line.flag("-v,--verbose", verbose, "Show whole stacks, and name the checks that passed");
  auto output = TRY(line.parse());

  const auto report = rules::diagnose(TRY(read_case(options, {})));
  TRY(output.show(report, verbose ? report::Length::kLong : report::Length::kShort));
  if (!report.any_rule_ran()) return Exit::kFailed;
  return report.has_fault() ? Exit::kFaultFound : Exit::kOk;
}

}  // namespace

extern const Command diagnose{
    .name = "diagnose",
    .rank = 10,
    .summary = "What is wrong, why, and what do I do? (the default)",
    .examples =
        "hotscope 4242\n"
        "hotscope diagnose shop.jar --window 10s --format json\n"
        "hotscope core.4242 --sysroot ./image",
    .run = run,
};

}  // namespace hotscope::cli::commands
