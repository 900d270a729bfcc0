/* Reads and probes of this process's memory that cannot fault, since the kernel makes them. They
 * are safe in a signal handler, and leave errno alone. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { SMALLEST_PAGE = 4096 };

/* False if any of the bytes cannot be read. Costs a system call. */
bool read_memory(void *to, uintptr_t from, size_t bytes);

/* Whether each page of the range can be read now. Costs a system call for each. */
bool memory_is_readable(uintptr_t first, size_t bytes);

/* 0 if the byte can be written now, EFAULT if not, or another errno if the kernel does not say. */
int probe_write(uintptr_t address);
