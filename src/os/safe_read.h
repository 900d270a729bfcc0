/* Reads the program's memory, which it may wrongly have unmapped, and survives the fault. For hot
 * paths, where the system call of os/read_memory.h would cost too much. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

void safe_read_start(void);

/* Ask before each read. Where no handler may be installed, a fault cannot be survived, so the
 * kernel is asked first. */
bool safe_read_may_try(uintptr_t first, size_t bytes);

/* False if `work` was cut short. */
bool safe_read(void (*work)(void *context), void *context);
