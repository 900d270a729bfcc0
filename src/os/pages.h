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

/* The file system in which MPI libraries keep shared memory. Containers make it small. */
#define SHM_FOLDER "/dev/shm"
#define SHM_FOLDER_REMEDY "enlarge " SHM_FOLDER " (in a container, with --shm-size)"

/* The bytes left in it; UINT64_MAX if it has no limit, or is missing or read-only, so that
 * libraries go elsewhere. Safe in a signal's handler. */
uint64_t shm_folder_room(void);
