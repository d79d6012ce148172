hotscope_layer(watch USES hotspot store rules report)
