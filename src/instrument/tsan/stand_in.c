/* A program that was linked with the sanitizer's runtime names no version of the functions which
 * that intercepts. Without it, it would get the C library's oldest. These give it today's. */
#include "util/compiler.h"
#include "util/words.h"

#include <dlfcn.h>
#include <stdatomic.h>

/* Each is found at load, since a later dlsym would clear the program's dlerror. Only an earlier
 * constructor's call finds it first. */
#define FORWARD(name)                                                                              \
    static _Atomic(void *) current_##name;                                                         \
    __attribute__((constructor)) static void find_##name(void) {                                   \
        store_relaxed(current_##name, dlsym(RTLD_NEXT, #name));                                    \
    }                                                                                              \
    EXPORTED word forward_##name(PARAMETERS(6)) __asm__(#name);                                    \
    word forward_##name(PARAMETERS(6)) {                                                           \
        if (!load_relaxed(current_##name))                                                         \
            find_##name();                                                                         \
        return PASS_TO(load_relaxed(current_##name), 6);                                           \
    }

/* clang-format off */
FORWARD(pthread_cond_init) FORWARD(pthread_cond_destroy) FORWARD(pthread_cond_signal)
FORWARD(pthread_cond_broadcast) FORWARD(pthread_cond_wait) FORWARD(pthread_cond_timedwait)
FORWARD(pthread_kill) FORWARD(pthread_attr_getaffinity_np) FORWARD(sched_getaffinity)
FORWARD(realpath) FORWARD(glob) FORWARD(glob64) FORWARD(fmemopen) FORWARD(posix_spawn)
FORWARD(posix_spawnp)
    /* clang-format on */
