/* Work in a signal handler, among memory that may be corrupt. One thread at a time. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* False if it ended in a fault of its own, which then has no other effect. */
bool run_rescued(void (*work)(void));

/* Whether this thread is on a signal stack that has less than `bytes` left. */
bool signal_stack_is_short(size_t bytes);

/* From there, no unwinder finds the way back. */
void run_on_spare_stack(void (*work)(void));

/* Where the signal struck. NULL on a processor that we do not know. */
const void *interrupted_address(const void *context);
