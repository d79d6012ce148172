hotscope_layer(formats USES model)
hotscope_registry(formats parsers Format format.hpp)
