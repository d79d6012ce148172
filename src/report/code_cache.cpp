#include "report/code_cache.hpp"

namespace hotscope::report {
namespace {

void write_state(Page& page, const CodeCache& cache) {
  if (!cache.compilers_off) {
    page.add("It is not known whether the compilers are on.");
  } else if (*cache.compilers_off) {
    page.add(cache.off_for_good == true ? "The compilers are off for good." : "The compilers are off.", Style::kRed);
  } else {
    page.add("Lack of room is not stopping the compilers.", Style::kGreen);
  }
  if (cache.times_full == Count{0}) page.add(" The code cache has never been full.");
  if (cache.times_full > Count{0}) {
    page.add(fmt::format(" The code cache has been full {}.", counted(cache.times_full->value, "time")));
  }
  page.end_line();
}

void write_segments(Page& page, const CodeCache& cache) {
  auto segments = cache.segments;
  if (segments.size() > 1) segments.push_back(cache.total());
  std::vector<Row> rows;
  for (const auto& [name, size, used, committed] : segments) {
    rows.push_back({name, to_text(used), size > ByteCount{} ? to_text(Share{used / size}) : "-", or_dash(committed),
                    to_text(size)});
  }
  page.end_line();
  page.table({{"SEGMENT"}, {"USED", true}, {"FULL", true}, {"COMMITTED", true}, {"SIZE", true}}, rows);
}

void write_contents(Page& page, const CodeContents& contents) {
  std::vector<Row> rows;
  for (const auto& group : contents.groups) rows.push_back({group.kind, to_text(group.size), to_text(group.blobs)});
  page.end_line();
  page.table({{"CODE"}, {"SIZE", true}, {"BLOBS", true}}, rows);
  if (contents.largest.empty()) return;
  rows.clear();
  for (const auto& code : contents.largest) {
    rows.push_back({to_text(code.size), to_text(code.copies), std::to_string(code.tier), with_parameters(code.method)});
  }
  page.end_line();
  page.table({{"SIZE", true}, {"COPIES", true}, {"TIER", true}, {"LARGEST METHODS"}}, rows);
}

}  // namespace

Result<CodeCacheView> code_cache_view(const Series& run) {
  return CodeCacheView{*TRY(run.latest(&Observation::code_cache))};
}

void write(Page& page, const CodeCacheView& view) {
  write_state(page, view);
  if (!view.segments.empty()) write_segments(page, view);
  if (view.contents) {
    write_contents(page, *view.contents);
  } else if (!view.contents.reason().empty()) {
    page.end_line();
    page.line("Its contents are not known: {}.", view.contents.reason());
  }
}

}  // namespace hotscope::report
