hotscope_layer(store USES model LIBRARIES sqlite3 zstd)
