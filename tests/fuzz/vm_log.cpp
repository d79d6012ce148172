#include "format_fuzzer.hpp"

HOTSCOPE_FUZZ_FORMAT(vm_log)
