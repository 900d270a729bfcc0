/* A memory fence. */
#pragma once

#include "util/compiler.h"

#include <stdatomic.h>

/* atomic_thread_fence, at half the cost on x86. Compilers use mfence there, or a locked instruction
 * on the top of the stack, for which the next return then has to wait. */
INLINE void memory_fence(memory_order order) {
#ifdef __x86_64__
    if (order == memory_order_seq_cst) {
        __asm__ volatile("lock addl $0, -8(%%rsp)" ::: "memory", "cc");
        return;
    }
#endif
    atomic_thread_fence(order);
}
