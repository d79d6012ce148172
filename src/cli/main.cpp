#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <new>

#include "cli/command_line.hpp"

namespace hotscope::cli {
namespace {

constexpr std::string_view kUsage = R"(hotscope finds faults in a HotSpot JVM from outside, without pausing it.

Usage: hotscope [COMMAND] TARGET... [OPTIONS]

A TARGET is a pid, part of a main class or jar name, a core, a snapshot, or files about one JVM.

Commands:
{}
Examples:
  hotscope                             list the JVMs on this machine
  hotscope 4242                        diagnose one
  hotscope shop.jar --format json      by name, for a program to read
  hotscope core.4242 --sysroot image/  a core from another machine
  hotscope COMMAND --help              a command's options

Exit status: 0 no fault found, 1 a warning or critical finding, 2 wrong usage or nothing could be checked.
)";

Result<Exit> print(std::string_view text) {
  TRY(write_all(STDOUT_FILENO, text));
  return Exit::kOk;
}

std::string help() {
  std::vector<const Command*> commands(all_commands().begin(), all_commands().end());
  std::stable_sort(commands.begin(), commands.end(), [](auto* a, auto* b) { return a->rank < b->rank; });
  std::string list;
  for (const Command* command : commands) list += fmt::format("  {:<12}{}\n", command->name, command->summary);
  return fmt::format(kUsage, list);
}

const Command* find_command(std::string_view name) {
  for (const Command* command : all_commands()) {
    if (command->name == name) return command;
  }
  return nullptr;
}

Result<Exit> dispatch(std::vector<std::string> arguments) {
  if (arguments.empty()) arguments = {"ps"};
  if (arguments.size() == 2 && arguments[0] == "help") arguments = {arguments[1], "--help"};
  if (arguments[0] == "--help" || arguments[0] == "-h" || arguments[0] == "help") return print(help());
  if (arguments[0] == "--version") return print("hotscope " HOTSCOPE_VERSION "\n");
  const Command* command = find_command(arguments[0]);
  if (command == nullptr) {
    command = find_command("diagnose");
  } else {
    arguments.erase(arguments.begin());
  }
  CommandLine line(*command, std::move(arguments));
  return command->run(line);
}

/// Libraries and cores are mapped, and whoever owns them can cut them short meanwhile.
void on_bus_error(int /*signal*/) {
  constexpr std::string_view kMessage = "hotscope: a file was cut short while it was read; run the command again\n";
  std::ignore = write(STDERR_FILENO, kMessage.data(), kMessage.size());
  _exit(static_cast<int>(Exit::kFailed));
}

Exit run(std::span<char*> arguments) {
  std::signal(SIGBUS, on_bus_error);
  try {
    const auto status = dispatch({arguments.begin(), arguments.end()});
    if (status) return *status;
    if (status.error().fault == Fault::kHelpShown) return Exit::kOk;
    tell_user(status.error().message);
  } catch (const std::bad_alloc&) {
    tell_user("out of memory");
  }
  return Exit::kFailed;
}

}  // namespace
}  // namespace hotscope::cli

int main(int argc, char** argv) { return static_cast<int>(hotscope::cli::run(std::span(argv, argc).subspan(1))); }
