/* Built in several ways, and run by linking_test.py. Programs compare a deleter with `free`. */
#include "lifetime/common/memory.h"

#include <dlfcn.h>

typedef void (*deleter)(void *);

static const volatile deleter in_data = free;

static __attribute__((noinline)) deleter in_code(void) {
    const volatile deleter address = free;
    return address;
}

SCENARIO(of_free) {
    const deleter before = in_code();
    char *memory = new_pages(1);
    EXPOSE(memory, SIZE);
    CHECK(in_code() == before && in_data == before);
    CHECK(dlsym(RTLD_DEFAULT, "free") == (void *)before);
    before(new_block(SIZE));
    free(new_block(SIZE));
    munmap(memory, pages(1)); // expect: error win-memory-freed
}
