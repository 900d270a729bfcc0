#include "os/hydra.h"

#include "os/stderr.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

/* For ranks that are printing their own last words. */
enum { GRACE_MS = 50 };

static int channel = -1;
static ino_t channel_inode;

void hydra_find(void) {
    const char *number = getenv("PMI_FD");
    struct stat status;
    int fd = number && getenv("MPI_LOCALNRANKS") ? (int)strtol(number, NULL, 10) : -1;
    channel = fd > STDERR_FILENO && fstat(fd, &status) == 0 && S_ISSOCK(status.st_mode) ? fd : -1;
    if (channel >= 0)
        channel_inode = status.st_ino;
}

void hydra_abort(int status) {
    struct stat now;
    if (channel < 0 || fstat(channel, &now) != 0 || !S_ISSOCK(now.st_mode) ||
        now.st_ino != channel_inode)
        return;
    /* Version 1 of the process management interface, which Hydra takes at any time. */
    char command[] = "cmd=abort exitcode=000\n";
    char *digit = &command[sizeof command - 3];
    for (unsigned rest = (unsigned char)status; rest; rest /= 10)
        *digit-- = (char)('0' + rest % 10);
    drain_stream(STDERR_FILENO);
    drain_stream(STDOUT_FILENO);
    poll(NULL, 0, GRACE_MS);
    send(channel, command, sizeof command - 1, MSG_NOSIGNAL);
}
