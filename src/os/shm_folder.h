/* The file system in which MPI libraries keep shared memory. Containers make it small. */
#pragma once

#include <stdint.h>

#define SHM_FOLDER "/dev/shm"
#define SHM_FOLDER_REMEDY "enlarge " SHM_FOLDER " (in a container, with --shm-size)"

/* The bytes that are left; UINT64_MAX if it has no limit, or is missing or read-only, so that
 * libraries go elsewhere. Safe in a signal's handler. */
uint64_t shm_folder_room(void);
