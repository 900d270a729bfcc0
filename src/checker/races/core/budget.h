/* The memory that --race-memory allows a rank. All its tables of accesses draw on it as they grow,
 * so none is full while another has room to spare. Origins on its host charge it too. */
#pragma once

#include "util/compiler.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

struct budget {
    _Atomic size_t taken;
};

INTERNAL size_t budget_size; /* the same on all ranks */
INTERNAL struct budget *own_budget;

/* Called before more of this rank's budget is taken, for a table that can give way. May be NULL. */
INTERNAL void (*budget_make_room)(void);

/* Takes as many as are left of `count` items, and returns that number. */
size_t budget_take(struct budget *budget, size_t count, size_t item_size);

/* For the small start of a table, which must work however much the others have taken. */
static inline void budget_overdraw(struct budget *budget, size_t bytes) {
    atomic_fetch_add_explicit(&budget->taken, bytes, memory_order_relaxed);
}

static inline void budget_give_back(struct budget *budget, size_t bytes) {
    atomic_fetch_sub_explicit(&budget->taken, bytes, memory_order_relaxed);
}

static inline size_t budget_left(struct budget *budget) {
    size_t taken = load_relaxed(budget->taken);
    return taken < budget_size ? budget_size - taken : 0;
}

/* Any one table may need the whole budget, so each has that much address space. NULL if not. */
void *budget_map(void);

/* An array of up to this many items grows even if the budget is spent. */
enum { SMALL_ARRAY = 64 };

/* Enlarges an array from malloc at this rank's expense, and raises `*room`. NULL if it cannot. */
void *budget_grow_array(void *items, size_t *room, size_t item_size);

void budget_free_array(void *items, size_t room, size_t item_size);
