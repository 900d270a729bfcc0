/* A program that was linked with the sanitizer's runtime names no version of the functions which
 * that intercepts. Without it, it would get the C library's oldest. These give it today's. */
#include "base/compiler.h"
#include "base/words.h"

#include <dlfcn.h>
#include <stdatomic.h>

#define FORWARD(name)                                                                              \
    EXPORTED word forward_##name(PARAMETERS(6)) __asm__(#name);                                    \
    word forward_##name(PARAMETERS(6)) {                                                           \
        static _Atomic(void *) current;                                                            \
        if (!PEEK(current))                                                                        \
            POKE(current, dlsym(RTLD_NEXT, #name));                                                \
        return PASS_TO(PEEK(current), 6);                                                          \
    }

FORWARD(pthread_cond_init)
FORWARD(pthread_cond_destroy)
FORWARD(pthread_cond_signal)
FORWARD(pthread_cond_broadcast)
FORWARD(pthread_cond_wait)
FORWARD(pthread_cond_timedwait)
FORWARD(pthread_kill)
FORWARD(pthread_attr_getaffinity_np)
FORWARD(sched_getaffinity)
FORWARD(realpath)
FORWARD(glob)
FORWARD(glob64)
FORWARD(fmemopen)
FORWARD(posix_spawn)
FORWARD(posix_spawnp)
