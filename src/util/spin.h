/* Busy waiting. */
#pragma once

#include <sched.h>

enum { SPINS_BEFORE_YIELD = 64 };

static inline void relax_processor(void) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

/* One step of a wait. What we wait for may need this very core. */
static inline void spin_or_yield(unsigned *spins) {
    if (*spins < SPINS_BEFORE_YIELD) {
        ++*spins;
        relax_processor();
    } else {
        sched_yield();
    }
}
