hotscope_layer(hotspot USES target)
hotscope_registry(hotspot readers Reader reader.hpp)
