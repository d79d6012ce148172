hotscope_layer(report USES model)
