/* Attributes and hints for the compiler, mostly to keep the hot path short. */
#pragma once

typedef void (*any_function)(void);

/* With the 90% of __builtin_expect, the end of a fast path of twenty tests would count as rare. */
#define LIKELY(condition) __builtin_expect_with_probability(!!(condition), 1, 0.999)
#define UNLIKELY(condition) __builtin_expect_with_probability(!!(condition), 0, 0.999)
#define INLINE static inline __attribute__((always_inline))
#define NOINLINE __attribute__((noinline))
#define COLD __attribute__((cold, noinline))
#define EXPORTED __attribute__((visibility("default")))
#define PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Sanitizers start after the dynamic loader has chosen among the clones, and crash in that. */
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__) && !defined(__SANITIZE_ADDRESS__) &&      \
    !defined(__clang__)
#define VECTORISED __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define VECTORISED
#endif

/* Lets a global be addressed directly, not through the offset table. */
#define INTERNAL extern __attribute__((visibility("hidden")))

/* Static TLS, which takes one instruction to reach. Only for a library that is loaded with the
 * program: one that is opened later takes it from a small surplus that the program may need. */
#define FAST_THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

/* Declares static TLS for a back end, which preload/thread_locals.c defines. */
#define PRELOADED_THREAD_LOCAL(type, name)                                                         \
    extern EXPORTED FAST_THREAD_LOCAL type name __asm__("rmaguard_tls_" #name)

/* For fields with one writer at a time, whose readers need no ordering. */
#define load_relaxed(atomic) atomic_load_explicit(&(atomic), memory_order_relaxed)
#define store_relaxed(atomic, value) atomic_store_explicit(&(atomic), (value), memory_order_relaxed)
