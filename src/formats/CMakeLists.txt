# Newer releases of RE2 need dozens of Abseil's libraries.
find_package(PkgConfig REQUIRED)
pkg_check_modules(RE2 REQUIRED re2)
list(FILTER RE2_LIBRARIES INCLUDE REGEX "^(re2|absl_)")
hotscope_layer(formats USES model LIBRARIES ${RE2_LIBRARIES} archive nettle zstd lz4 lzma bz2 z)
hotscope_registry(formats parsers Format format.hpp)
