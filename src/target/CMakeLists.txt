hotscope_layer(target USES model LIBRARIES dw elf z lzma bz2 zstd)
