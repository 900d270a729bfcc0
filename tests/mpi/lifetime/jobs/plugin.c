/* Loaded with RTLD_DEEPBIND, it gets glibc's allocator whichever one the program has. */
#include <stdlib.h>

__attribute__((visibility("default"))) void allocate_or_release(void **block);

void allocate_or_release(void **block) {
    if (*block)
        free(*block);
    *block = *block ? NULL : malloc(100);
}
