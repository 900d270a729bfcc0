/* What code that was compiled with -fsanitize=thread calls, in place of the sanitizer's runtime. */
#include "instrument/tsan/entry.h"

#include <string.h>

FAST_THREAD_LOCAL struct recorder *own_recorder;

static void use(struct recorder *recorder) {
    own_recorder = recorder;
}

struct feed feed = {FEED_VERSION, .mask = MAP_SIZE - 1, .use = use};
EXPORTED extern struct feed rmaguard_feed __attribute__((alias("feed")));

/* NOLINTBEGIN(bugprone-macro-parentheses,readability-non-const-parameter) */
ENTRY(void, init, (void)) {
    feed.is_fed = true;
}

ENTRY(void, func_entry, (const void *return_address)) {
    if (own_recorder)
        recorder_call(own_recorder, (uintptr_t)return_address, (uintptr_t)__builtin_dwarf_cfa());
}

/* The function may have given up its frame already, or have grown it. */
ENTRY(void, func_exit, (void)) {
    struct recorder *recorder = own_recorder;
    if (recorder && recorder->depth > 0 &&
        !recorder_unwind(recorder, (uintptr_t)__builtin_dwarf_cfa() - 1) &&
        recorder->depth < MOST_CALLS)
        recorder_unwind(recorder, recorder->calls[recorder->depth - 1].stack);
}

ENTRY(void, atomic_signal_fence, (void)) {
}

#define ACCESS(name, traits, size)                                                                 \
    ENTRY(void, name, (const void *address)) {                                                     \
        note(KEY(traits), address, size);                                                          \
    }
#define ACCESSES(form, size)                                                                       \
    ACCESS(form##read##size, 0, size)                                                              \
    ACCESS(form##write##size, ACCESS_STORES, size)
#define ACCESS_AT(name, traits, size)                                                              \
    ENTRY(void, name, (const void *address, const void *site)) {                                   \
        note(KEY_AT(site, traits), address, size);                                                 \
    }
#define FORMS(size)                                                                                \
    ACCESS_AT(read##size##_pc, 0, size)                                                            \
    ACCESS_AT(write##size##_pc, ACCESS_STORES, size)                                               \
    ACCESSES(, size)                                                                               \
    ACCESSES(unaligned_, size)                                                                     \
    ACCESSES(volatile_, size)                                                                      \
    ACCESSES(unaligned_volatile_, size)                                                            \
    ACCESS(read_write##size, ACCESS_STORES, size)                                                  \
    ACCESS(unaligned_read_write##size, ACCESS_STORES, size)
FORMS(1)
FORMS(2)
FORMS(4)
FORMS(8)
FORMS(16)
ACCESS(vptr_read, 0, sizeof(void *))
ACCESS(vptr_update, ACCESS_STORES, sizeof(void *))

#define RANGE(name, traits)                                                                        \
    ENTRY(void, name, (const void *address, size_t size)) {                                        \
        note(KEY(traits), address, size);                                                          \
    }                                                                                              \
    ENTRY(void, name##_pc, (const void *address, size_t size, const void *site)) {                 \
        note(KEY_AT(site, traits), address, size);                                                 \
    }
RANGE(read_range, 0)
RANGE(write_range, ACCESS_STORES)

#define COPY(name)                                                                                 \
    ENTRY(void *, name, (void *to, const void *from, size_t size)) {                               \
        note(KEY(0), from, size);                                                                  \
        note(KEY(ACCESS_STORES), to, size);                                                        \
        return memmove(to, from, size);                                                            \
    }
COPY(memcpy)
COPY(memmove)

ENTRY(void *, memset, (void *to, int value, size_t size)) {
    note(KEY(ACCESS_STORES), to, size);
    return memset(to, value, size);
}

INLINE void note_order(int order) {
    if (order != __ATOMIC_RELAXED && own_recorder)
        own_recorder->has_fenced = true;
}

ENTRY(void, atomic_thread_fence, (int order)) {
    note_order(order);
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
}

/* Even a relaxed one is taken to order threads, since a fence may go with it. */
#define UPDATING(type, statement)                                                                  \
    note(KEY(ACCESS_STORES | ACCESS_IS_ATOMIC), address, sizeof(type));                            \
    note_order(order);                                                                             \
    tell(BEFORE_ATOMIC_STORE, address);                                                            \
    statement;                                                                                     \
    tell(AFTER_ATOMIC_LOAD, address);                                                              \
    note_order(order)

#define FETCHING(bits, type, name, builtin)                                                        \
    ENTRY(type, atomic##bits##_##name, (volatile type * address, type value, int order)) {         \
        UPDATING(type, type old = builtin(address, value, __ATOMIC_SEQ_CST));                      \
        return old;                                                                                \
    }

#define SWAP(expected)                                                                             \
    __atomic_compare_exchange_n(address, expected, value, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST)

#define SWAPPING(bits, type, strength)                                                             \
    ENTRY(int, atomic##bits##_compare_exchange_##strength,                                         \
          (volatile type * address, type * expected, type value, int order)) {                     \
        UPDATING(type, bool has_swapped = SWAP(expected));                                         \
        return has_swapped;                                                                        \
    }

#define ATOMICS(bits, type)                                                                        \
    ENTRY(type, atomic##bits##_load, (const volatile type *address, int order)) {                  \
        type value = __atomic_load_n(address, __ATOMIC_SEQ_CST);                                   \
        tell(AFTER_ATOMIC_LOAD, address);                                                          \
        note(KEY(ACCESS_IS_ATOMIC), address, sizeof(type));                                        \
        note_order(order);                                                                         \
        return value;                                                                              \
    }                                                                                              \
    ENTRY(void, atomic##bits##_store, (volatile type * address, type value, int order)) {          \
        UPDATING(type, __atomic_store_n(address, value, __ATOMIC_SEQ_CST));                        \
    }                                                                                              \
    ENTRY(type, atomic##bits##_compare_exchange_val,                                               \
          (volatile type * address, type expected, type value, int order)) {                       \
        UPDATING(type, SWAP(&expected));                                                           \
        return expected;                                                                           \
    }                                                                                              \
    SWAPPING(bits, type, strong)                                                                   \
    SWAPPING(bits, type, weak)                                                                     \
    FETCHING(bits, type, exchange, __atomic_exchange_n)                                            \
    FETCHING(bits, type, fetch_add, __atomic_fetch_add)                                            \
    FETCHING(bits, type, fetch_sub, __atomic_fetch_sub)                                            \
    FETCHING(bits, type, fetch_and, __atomic_fetch_and)                                            \
    FETCHING(bits, type, fetch_or, __atomic_fetch_or)                                              \
    FETCHING(bits, type, fetch_xor, __atomic_fetch_xor)                                            \
    FETCHING(bits, type, fetch_nand, __atomic_fetch_nand)

ATOMICS(8, uint8_t)
ATOMICS(16, uint16_t)
ATOMICS(32, uint32_t)
ATOMICS(64, uint64_t)
ATOMICS(128, __uint128_t)
/* NOLINTEND(bugprone-macro-parentheses,readability-non-const-parameter) */
