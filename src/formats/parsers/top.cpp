// top -H, in batch mode or copied from the screen, with or without its heading.
#include <algorithm>
#include <array>
#include <cmath>
#include <unordered_set>

#include "formats/dumps/vm_threads.hpp"
#include "formats/moments.hpp"
#include "formats/text/scanner.hpp"
#include "model/memory.hpp"

namespace hotscope::formats::parsers {
namespace {

constexpr std::string_view kUsualHeading = "PID USER PR NI VIRT RES SHR S %CPU %MEM TIME+ COMMAND";
constexpr std::size_t kMostColumns = 64;
// top reads a process's threads one by one, and its size can change meanwhile.
constexpr double kSizeSlack = 0.02;

enum class Column : std::uint8_t { kTid, kVirtual, kResident, kState, kCpu, kTime, kCommand, kOther };

std::vector<Column> parse_heading(std::string_view text) {
  constexpr std::array<std::pair<std::string_view, Column>, 9> kNames{{{"PID", Column::kTid},
                                                                       {"VIRT", Column::kVirtual},
                                                                       {"VSZ", Column::kVirtual},
                                                                       {"RES", Column::kResident},
                                                                       {"S", Column::kState},
                                                                       {"STAT", Column::kState},
                                                                       {"%CPU", Column::kCpu},
                                                                       {"TIME+", Column::kTime},
                                                                       {"COMMAND", Column::kCommand}}};
  std::vector<Column> columns;
  for (Scanner in(text); !in.done() && columns.size() < kMostColumns;) {
    const auto word = in.word();
    const auto known = std::find_if(kNames.begin(), kNames.end(), [&](auto& name) { return name.first == word; });
    columns.push_back(known != kNames.end() ? known->second : Column::kOther);
  }
  return columns;
}

/// "31856" in KB, or "4.2g".
std::optional<ByteCount> parse_size(Scanner in) {
  const auto number = in.decimal();
  const auto power = in.done() ? 0 : std::string_view("kmgt").find(in.rest().front());
  if (!number || power == std::string_view::npos || *number > 1e12) return std::nullopt;
  const double bytes = std::ldexp(*number, 10 * static_cast<int>(power + 1));
  return bytes < 1e18 ? std::optional(ByteCount{static_cast<std::int64_t>(bytes)}) : std::nullopt;
}

/// "2:07.31", and as they outgrow the column, "1502:07" in minutes, "25,02" in hours and minutes, "250h" or "10d".
std::optional<Millis> parse_cpu_time(Scanner in) {
  const auto first = in.integer();
  if (!first) return std::nullopt;
  const auto count = static_cast<double>(*first);
  if (in.accept(":")) return from_seconds(count * 60 + in.decimal().value_or(0));
  if (in.accept(",")) return from_seconds(count * 3'600 + in.decimal().value_or(0) * 60);
  if (in.accept("h")) return from_seconds(count * 3'600);
  return in.accept("d") ? std::optional(from_seconds(count * 86'400)) : std::nullopt;
}

/// The COMMAND column holds a thread's name, cut short, or with -c the command line, whose arguments are private.
std::string thread_name(std::string_view command) {
  constexpr std::size_t kLongestName = 15;
  if (command.starts_with('{')) return std::string(before(command.substr(1), "}"));  // BusyBox
  const auto program = Scanner(command).word();
  if (base_name(program) == "java") return "java";
  if (program.starts_with('/') || contains(command, " -")) return std::string(base_name(program));
  return std::string(trim(command.substr(0, command.ends_with('+') ? command.size() - 1 : kLongestName)));
}

struct Row {
  Thread thread;
  std::optional<ByteCount> size;
  std::optional<ByteCount> resident;

  [[nodiscard]] bool is_of_jvm() const { return thread.name == "java" || role_of(thread.name) != ThreadRole::kJava; }
};

std::optional<Row> parse_row(std::string_view text, const std::vector<Column>& columns) {
  // Most lines that start with a digit are a log's, and end here.
  const auto first = Scanner(text).word();
  if (!std::all_of(first.begin(), first.end(), [](char c) { return is_digit(c); })) return std::nullopt;
  Row row;
  Scanner in(text);
  for (const Column column : columns) {
    if (column == Column::kCommand) row.thread.name = thread_name(in.rest());
    const auto word = in.word();
    if (word.empty()) return std::nullopt;
    Scanner cell(word);
    if (column == Column::kTid) {
      const auto tid = cell.small_integer();
      if (!tid || !cell.done()) return std::nullopt;
      row.thread.tid = Tid{*tid};
    } else if (column == Column::kCpu) {
      const auto percent = cell.decimal();
      if (!percent) return std::nullopt;
      row.thread.recent_cpu = Share{*percent / 100};
    } else if (column == Column::kState) {
      if (word.size() > 3 || !contains("RSDTtZI", word.substr(0, 1))) return std::nullopt;
      row.thread.kernel_state = word.substr(0, 1);
    }
    if (column == Column::kVirtual) row.size = parse_size(cell);
    if (column == Column::kResident) row.resident = parse_size(cell);
    if (column == Column::kTime) row.thread.cpu = parse_cpu_time(cell);
  }
  return row.thread.tid && row.thread.recent_cpu ? std::optional(std::move(row)) : std::nullopt;
}

bool is_same_process(const Row& a, const Row& b) {
  return !a.size || !b.size || std::abs((*a.size - *b.size).value) <= (*a.size * kSizeSlack).value;
}

/// With -p, procps 4 gives the first thread the figures of the whole process. In a JVM, that thread only waits.
void drop_process_totals(std::vector<Thread>& threads) {
  const auto first = std::min_element(threads.begin(), threads.end(), [](auto& a, auto& b) { return a.tid < b.tid; });
  Millis of_others;
  for (const auto& thread : threads) of_others += &thread == &*first ? 0_ms : thread.cpu.value_or(0_ms);
  if (first->name != "java" || first->kernel_state != "S" || of_others == 0_ms || first->cpu < of_others * 0.9) return;
  first->cpu.reset();
  first->recent_cpu.reset();
}

class Parser final : public LineParser {
 public:
  bool take(const Line& line) override {
    const auto text = line.text;
    if (is_digit(text.front())) return take_row(line);
    Scanner in(text);
    if (in.accept("top - ")) {
      const auto time = parse_time(fmt::format("1970-01-01 {}", in.word()));
      if (!time) return false;
      close();
      sighting_ = Sighting{.line = line.number, .time_of_day = time};
    } else if (in.accept("PID ") && contains(text, "%CPU")) {
      if (!rows_.empty()) close();
      columns_ = parse_heading(text);
      has_heading_ = true;
    } else if (sighting_ && in.accept("Threads:")) {
      lists_threads_ = true;
    } else {
      return false;
    }
    return true;
  }

  Reading finish() override {
    close();
    facts_["snapshots"] = moments_.count();
    return moments_.finish(std::move(facts_), std::move(problem_));
  }

 private:
  bool take_row(const Line& line) {
    auto row = parse_row(line.text, columns_);
    if (!row || (!has_heading_ && !(row->size && row->resident && row->thread.cpu))) return false;
    if (tids_.contains(*row->thread.tid)) close();
    if (!sighting_) sighting_ = Sighting{.line = line.number};
    if (rows_.size() == kMostThreads) return true;
    tids_.insert(*row->thread.tid);
    rows_.push_back(std::move(*row));
    return true;
  }

  void close() {
    if (!rows_.empty()) add_snapshot();
    rows_.clear();
    tids_.clear();
    sighting_.reset();
    lists_threads_ = false;
  }

  /// Without -p, top lists other processes too. A process's threads all show its size.
  void add_snapshot() {
    const auto first = std::find_if(rows_.begin(), rows_.end(), [](const Row& row) { return row.is_of_jvm(); });
    const Row model = first != rows_.end() ? *first : rows_.front();
    Threads threads{.partial = "top shows no locks"};
    threads.threads.reserve(rows_.size());
    for (auto& row : rows_) {
      if (is_same_process(model, row)) threads.threads.push_back(std::move(row.thread));
    }
    const bool named_as_thread = model.thread.name != "java" && model.is_of_jvm();
    if (threads.threads.size() == 1 && !lists_threads_ && !named_as_thread) {
      problem_ = "it lists processes; `top -H -p PID` lists a JVM's threads";
      return;
    }
    facts_.try_emplace("threads", std::ssize(rows_));
    drop_process_totals(threads.threads);
    sighting_->observation = observe(std::move(threads));
    if (model.resident) sighting_->observation.memory.edit().resident = *model.resident;
    moments_.add(std::move(*sighting_));
  }

  std::vector<Column> columns_ = parse_heading(kUsualHeading);
  bool has_heading_ = false;
  bool lists_threads_ = false;
  std::optional<Sighting> sighting_;
  std::vector<Row> rows_;
  std::unordered_set<Tid> tids_;
  Moments moments_;
  Facts facts_;
  std::string problem_;
};

}  // namespace

extern const Format top{
    .kind = "top",
    .rank = 35,
    .line_parser = make_parser<Parser>,
    .role = Role::kCompanion,
    .line_starts = R"re(top - \d\d:|Threads: +\d+ total|PID +USER +PR )re"
                   R"re(|\b\d+ +\S+ +(?:-?\d+|rt) +-?\d+ +[\d.,]+[mgt]? +[\d.,]+[mgt]? +[\d.,]+[mgt]? [RSDTtZI] )re",
};

}  // namespace hotscope::formats::parsers
