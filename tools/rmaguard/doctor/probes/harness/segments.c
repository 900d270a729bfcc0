#include "harness/segments.h"

#include "util/compiler.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define FOLDER "/dev/shm/"

/* Only names that libraries give to one job's files: a preloaded tool's may be meant to last. */
static void remove_if_segment(const char *mapping) {
    static const char *const stems[] = {"mpich_sh", "sm_segment.", "vader_segment.",
                                        "osc_sm.",  "osc_rdma.",   "ucx_shm_posix_"};
    const char *path = strstr(mapping, " " FOLDER);
    for (size_t i = 0; path && i < COUNT_OF(stems); i++)
        if (strncmp(path + strlen(" " FOLDER), stems[i], strlen(stems[i])) == 0)
            unlink(path + 1);
}

void remove_segments(void) {
    int maps = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);
    if (maps < 0)
        return;
    char bytes[4096];
    char line[512];
    size_t length = 0;
    for (ssize_t count; (count = read(maps, bytes, sizeof bytes)) > 0;) {
        for (ssize_t i = 0; i < count; i++) {
            if (bytes[i] == '\n') {
                line[length] = '\0';
                remove_if_segment(line);
                length = 0;
            } else if (length < sizeof line - 1) {
                line[length++] = bytes[i];
            }
        }
    }
    close(maps);
}
