// `hotscope codecache`
#pragma once

#include "model/code_cache.hpp"
#include "model/observation.hpp"
#include "report/page.hpp"

namespace hotscope::report {

struct CodeCacheView : CodeCache {};

Result<CodeCacheView> code_cache_view(const Series& run);

void write(Page& page, const CodeCacheView& view);

}  // namespace hotscope::report
