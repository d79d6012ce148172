// A snapshot comes from someone else. Input that is not one is taken as the JSON inside, past the checksum.
#include "store/snapshot.hpp"

#include "report/diagnosis.hpp"
#include "report/html.hpp"
#include "rules/engine.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace hotscope;
  const std::string_view bytes(data, size);
  const auto seen = bytes.starts_with('{') ? store::case_from_json(bytes) : store::decode_snapshot(bytes);
  if (!seen) return 0;
  const auto diagnosis = rules::diagnose(*seen);
  report::Page page(false);
  write(page, diagnosis, report::Length::kLong);
  std::ignore = report::to_html(diagnosis, *seen);
  return 0;
}
