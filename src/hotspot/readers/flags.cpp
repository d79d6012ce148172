#include "hotspot/flag_table.hpp"
#include "hotspot/reader.hpp"

namespace hotscope::hotspot::readers {

extern const Reader flags{Subject::kFlags, [](const Reading& reading) {
                            if (reading.request.depth == Depth::kCounters || !reading.is_last) return;
                            reading.observation.flags = read_flags(reading.vm);
                          }};

}  // namespace hotscope::hotspot::readers
