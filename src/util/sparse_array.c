#include "util/sparse_array.h"

#include <stdlib.h>

enum { FIRST_SIZE = 4 };

/* The index's entry, or the free one that it would get. */
static struct sparse_entry *entry_for(struct sparse_table *table, unsigned index) {
    for (unsigned at = index;; at++) {
        struct sparse_entry *entry = &table->entries[at & table->mask];
        if (!load_relaxed(entry->tag) || load_relaxed(entry->tag) == index + 1)
            return entry;
    }
}

static void enter(struct sparse_table *table, unsigned index, uintptr_t value) {
    struct sparse_entry *entry = entry_for(table, index);
    table->count += !load_relaxed(entry->tag);
    store_relaxed(entry->value, value);
    atomic_store_explicit(&entry->tag, index + 1, memory_order_release);
}

static struct sparse_table *grown(struct sparse_table *old) {
    size_t size = old ? 2 * ((size_t)old->mask + 1) : FIRST_SIZE;
    struct sparse_table *table = calloc(1, sizeof *table + size * sizeof *table->entries);
    if (!table)
        return NULL;
    table->mask = (unsigned)size - 1;
    table->outgrown = old;
    for (size_t i = 0; old && i <= old->mask; i++)
        if (load_relaxed(old->entries[i].tag))
            enter(table, load_relaxed(old->entries[i].tag) - 1,
                  load_relaxed(old->entries[i].value));
    return table;
}

bool sparse_set(struct sparse_array *array, unsigned index, uintptr_t value) {
    struct sparse_table *table = load_relaxed(array->table);
    if (!table || (table->count > table->mask / 2 && !load_relaxed(entry_for(table, index)->tag))) {
        if (!(table = grown(table)))
            return false;
        atomic_store_explicit(&array->table, table, memory_order_release);
    }
    enter(table, index, value);
    return true;
}

void sparse_destroy(struct sparse_array *array, void (*release)(uintptr_t value)) {
    struct sparse_table *table = atomic_exchange(&array->table, NULL);
    for (size_t i = 0; release && table && i <= table->mask; i++)
        if (load_relaxed(table->entries[i].tag))
            release(load_relaxed(table->entries[i].value));
    for (struct sparse_table *older = NULL; table; table = older) {
        older = table->outgrown;
        free(table);
    }
}
