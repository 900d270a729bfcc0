/* The stacks that ranks name to each other, by id. The table is in the node segment, so one rank of
 * a host finds what another has entered, and it is chained by hand. A stack from another host is
 * entered when it arrives. Any thread may use the table, and none takes a lock. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { LARGEST_SHARED_STACK = 4096 };

/* Only portable.c knows what the frames are. */
struct shared_stack {
    uint32_t id;   /* a hash of the frames; never 0 */
    uint32_t size; /* with this head; a multiple of 8 */
    char frames[];
};

/* `memory` starts as zeros, and has no pages yet. Until this call, the table is full and empty. */
void stack_table_open(void *memory, size_t size);

/* Copies the stack, unless the table has it already or is full. */
void stack_table_add(const struct shared_stack *stack);

/* NULL if it is not there. */
const struct shared_stack *stack_table_find(uint32_t id);
