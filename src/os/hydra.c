#include "os/hydra.h"

#include "os/descriptor.h"
#include "os/stderr.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

/* For ranks that are printing their own last words. */
enum { GRACE_MS = 50 };

static int channel;
static struct file_identity socket_file;

void hydra_find(void) {
    const char *number = getenv("PMI_FD");
    struct stat status;
    channel = number && getenv("MPI_LOCALNRANKS") ? (int)strtol(number, NULL, 10) : -1;
    bool is_socket =
        channel > STDERR_FILENO && fstat(channel, &status) == 0 && S_ISSOCK(status.st_mode);
    socket_file = descriptor_identity(is_socket ? channel : -1);
}

void hydra_abort(int status) {
    if (!descriptor_is_on(channel, socket_file))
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
