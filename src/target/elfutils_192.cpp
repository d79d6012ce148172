// The static libraries of elfutils 0.192, which Debian 13 has, refer to five functions that they do not contain. Each
// is a call of <search.h> on a struct that begins with the tree's root. One thread uses them, so they need no lock.
#include <elfutils/version.h>

#if _ELFUTILS_VERSION == 192
#include <search.h>

#include <utility>

using Order = int (*)(const void*, const void*);

extern "C" {
void eu_search_tree_init(void** root) { *root = nullptr; }
void eu_search_tree_fini(void** root, void (*release)(void*)) { tdestroy(std::exchange(*root, nullptr), release); }
void* eu_tsearch(const void* key, void** root, Order order) { return tsearch(key, root, order); }
void* eu_tfind(const void* key, void** root, Order order) { return tfind(key, root, order); }
void* eu_tdelete(const void* key, void** root, Order order) { return tdelete(key, root, order); }
}
#endif
