/* What is known of each return address that has led to a call. A binding frame is one of a language
 * binding, another tool or rmaguard itself. The table is not a handle_map, since the hot path of
 * Fortran reads it: that takes no lock, and the same time however many addresses there are. */
#pragma once

#include "os/modules.h"
#include "util/hash.h"

#define FRAME_OF_PROGRAM 0U
#define FRAME_OF_MPI4PY (UINT32_MAX - 2)
#define FRAME_WITH_CALLERS (UINT32_MAX - 1) /* the program's, while its calls keep their stacks */
#define FRAME_SIZE_VARIES UINT32_MAX

struct known_frame {
    _Atomic(const void *) address;
    _Atomic(const void *) site;   /* as code_modules.h makes it */
    _Atomic uint64_t valid_until; /* the count of loads after which the address may be another's */
    _Atomic uint32_t size;        /* of a binding frame, or one of those above */
    _Atomic uint32_t return_at;   /* where a binding frame has the next return address; or how many
                                   stacks a frame of the program's has kept */
};

/* A table is at most half full. When it grows, the old one stays for its readers. */
struct frame_table {
    unsigned bits;
    struct known_frame *frames;
};

INTERNAL _Atomic(const struct frame_table *) frame_table;

/* The address's entry, or the empty one where it would go. */
INLINE struct known_frame *frame_table_place(const struct frame_table *table, const void *address) {
    for (size_t at = hash_slot((uintptr_t)address, table->bits);;
         at = (at + 1) & (((size_t)1 << table->bits) - 1)) {
        /* Pairs with the release that fills the entry. */
        const void *found = atomic_load_explicit(&table->frames[at].address, memory_order_acquire);
        if (LIKELY(found == address) || !found)
            return &table->frames[at];
    }
}

/* The address's entry, or NULL. The entry may be of a module that has been unloaded. */
INLINE struct known_frame *known_frame_peek(const void *address) {
    struct known_frame *known =
        frame_table_place(atomic_load_explicit(&frame_table, memory_order_acquire), address);
    return address && load_relaxed(known->address) == address ? known : NULL;
}

/* The entry only if it stands in its first place, and is valid without asking the loader. */
INLINE struct known_frame *known_frame_cached(const void *address) {
    const struct frame_table *table = atomic_load_explicit(&frame_table, memory_order_acquire);
    struct known_frame *known = &table->frames[hash_slot((uintptr_t)address, table->bits)];
    if (UNLIKELY(atomic_load_explicit(&known->address, memory_order_acquire) != address))
        return NULL;
    if (LIKELY(load_relaxed(known->valid_until) == UINT64_MAX))
        return known;
    const _Atomic uint64_t *loads = load_relaxed(load_counter);
    return loads && load_relaxed(known->valid_until) == load_relaxed(*loads) ? known : NULL;
}

COLD bool known_frame_renew(struct known_frame *known);

INLINE struct known_frame *known_frame_find(const void *address) {
    struct known_frame *known = known_frame_peek(address);
    return known && (LIKELY(load_relaxed(known->valid_until) == UINT64_MAX ||
                            load_relaxed(known->valid_until) == modules_ever_loaded()) ||
                     known_frame_renew(known))
               ? known
               : NULL;
}

/* A size that differs from an earlier one becomes FRAME_SIZE_VARIES. Without memory, nothing is
 * kept. */
void known_frame_add(const void *address, uint32_t size, uint32_t return_at);
