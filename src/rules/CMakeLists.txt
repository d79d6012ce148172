hotscope_layer(rules USES model)
hotscope_registry(rules faults Rule rule.hpp)
hotscope_embed(rules known_bugs known_bugs.toml)
