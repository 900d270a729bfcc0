/* An array by rank whose memory follows the entries in use, not the size of the job. One thread at
 * a time writes, and any may read meanwhile. All zeros is empty. */
#pragma once

#include "util/compiler.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct sparse_entry {
    _Atomic unsigned tag; /* its index plus one */
    _Atomic uintptr_t value;
};

struct sparse_table {
    unsigned mask;
    unsigned count;
    struct sparse_table *outgrown; /* a reader may still be in it */
    struct sparse_entry entries[];
};

struct sparse_array {
    _Atomic(struct sparse_table *) table;
};

/* 0 for an index that was never set. */
INLINE uintptr_t sparse_get(const struct sparse_array *array, unsigned index) {
    const struct sparse_table *table = atomic_load_explicit(&array->table, memory_order_acquire);
    for (unsigned at = index; LIKELY(table); at++) {
        const struct sparse_entry *entry = &table->entries[at & table->mask];
        unsigned tag = atomic_load_explicit(&entry->tag, memory_order_acquire);
        if (LIKELY(tag == index + 1))
            return load_relaxed(entry->value);
        if (!tag)
            break;
    }
    return 0;
}

/* False if there is no memory. Whoever gets an index's first value also sees what came before. */
bool sparse_set(struct sparse_array *array, unsigned index, uintptr_t value);

/* For the writer. Without memory for a new index, the amount is lost. */
INLINE void sparse_add(struct sparse_array *array, unsigned index, uintptr_t amount) {
    struct sparse_table *table = load_relaxed(array->table);
    struct sparse_entry *first = table ? &table->entries[index & table->mask] : NULL;
    if (LIKELY(first && load_relaxed(first->tag) == index + 1))
        store_relaxed(first->value, load_relaxed(first->value) + amount);
    else
        sparse_set(array, index, sparse_get(array, index) + amount);
}

/* Calls `release`, unless it is NULL, with each value. */
void sparse_destroy(struct sparse_array *array, void (*release)(uintptr_t value));
