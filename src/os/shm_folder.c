#include "os/shm_folder.h"

#include <errno.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>

uint64_t shm_folder_room(void) {
    int saved_errno = errno;
    struct statfs space;
    int failure = statfs(SHM_FOLDER, &space);
    errno = saved_errno;
    return failure || space.f_blocks == 0 || space.f_flags & ST_RDONLY
               ? UINT64_MAX
               : space.f_bavail * (uint64_t)space.f_bsize;
}
