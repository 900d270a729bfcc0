#include "report/symbols/stack_table.h"

#include "os/pages.h"

#include <stdatomic.h>
#include <string.h>

enum { BUCKETS = 1024 };

/* A stack follows its link. Places in the table are offsets, since each rank maps it elsewhere. */
struct link {
    _Alignas(8) uint32_t next;
};

static struct table {
    _Atomic uint64_t used;
    _Atomic uint32_t buckets[BUCKETS];
} * table;
static size_t table_size;

void stack_table_open(void *memory, size_t size) {
    table = pages_reserve(memory, sizeof *table) ? memory : NULL;
    table_size = size;
}

static struct link *link_at(size_t offset) {
    return (void *)((char *)table + offset);
}

const struct shared_stack *stack_table_find(uint32_t id) {
    for (uint32_t at = table && id ? table->buckets[id % BUCKETS] : 0; at; at = link_at(at)->next) {
        const struct shared_stack *stack = (const void *)(link_at(at) + 1);
        if (stack->id == id)
            return stack;
    }
    return NULL;
}

void stack_table_add(const struct shared_stack *stack) {
    if (!table || stack_table_find(stack->id))
        return;
    const size_t size = sizeof(struct link) + stack->size;
    const size_t at = sizeof *table + atomic_fetch_add(&table->used, size);
    if (at + size > table_size || !pages_reserve(link_at(at), size))
        return;
    struct link *link = link_at(at);
    memcpy(link + 1, stack, stack->size);
    _Atomic uint32_t *bucket = &table->buckets[stack->id % BUCKETS];
    link->next = *bucket;
    while (!atomic_compare_exchange_weak(bucket, &link->next, (uint32_t)at))
        continue;
}
