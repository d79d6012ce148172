hotscope_layer(target USES model LIBRARIES dw elf z lzma bz2 zstd)
# Takes elfutils_192.cpp out of this library, although only those that follow it refer to that.
target_link_options(target INTERFACE -Wl,--undefined=eu_tsearch)
