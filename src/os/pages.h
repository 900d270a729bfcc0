/* Questions to the kernel about this process's memory. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* No process has memory below this. */
enum { LOWEST_ADDRESS = 4096 };

/* Whether the whole range is mapped, and both ends can be read. In doubt, true. */
bool pages_are_accessible(uintptr_t first, uintptr_t end);

/* In doubt, true. */
bool page_is_writable(uintptr_t address);

/* Backs shared memory with pages, so that a full /dev/shm gives an error and not SIGBUS. Kernels
 * before 5.14 cannot tell. */
bool pages_reserve(void *memory, size_t size);
