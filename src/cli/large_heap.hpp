#pragma once

namespace hotscope::cli {

/// For a command that may take tens of megabytes, where a third of the time would go to faulting those in page by
/// page. This grows the heap once, untouched, and asks for huge pages there.
void prepare_large_heap();

}  // namespace hotscope::cli
