hotscope_layer(formats USES model LIBRARIES re2 archive nettle zstd lz4 lzma bz2 z)
hotscope_registry(formats parsers Format format.hpp)
