hotscope_layer(model USES base)
