#include "support/small_stack.h"

#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { GUARD = 1 << 20 };

static __attribute__((noinline)) void grow_stack(void) {
    volatile char frame[2 * GUARD];
    frame[0] = 0;
    (void)frame;
}

void *stack_limit(void) {
    const char *kib = getenv("TEST_STACK_KIB");
    if (!kib)
        return NULL;
    uintptr_t page = (uintptr_t)sysconf(_SC_PAGESIZE);
    uintptr_t end = (uintptr_t)__builtin_frame_address(0) - (strtoul(kib, NULL, 10) << 10);
    void *guard = (void *)(((end + page - 1) & -page) - GUARD);
    grow_stack();
    if (mprotect(guard, GUARD, PROT_NONE) != 0)
        abort();
    return guard;
}

void stack_unlimit(void *guard) {
    if (guard)
        mprotect(guard, GUARD, PROT_READ | PROT_WRITE);
}

static __attribute__((constructor)) void limit_main_thread(void) {
    stack_limit();
}
