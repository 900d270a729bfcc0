/* Reads of this process's memory that cannot fault, and need no signal handler. They are safe in
 * one, and leave errno alone. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* False if any of the bytes cannot be read. It costs a system call. */
bool read_memory(void *to, uintptr_t from, size_t bytes);

/* Whether each of its pages can be read now. It costs a system call for each. */
bool memory_is_readable(uintptr_t first, size_t bytes);
