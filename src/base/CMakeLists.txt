hotscope_layer(base)
