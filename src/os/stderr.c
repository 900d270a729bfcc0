#include "os/stderr.h"

#include "os/descriptor.h"
#include "os/signal_hold.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { DRAIN_LIMIT_MS = 200 };

/* The state is exported, so that a back end uses the preloaded library's. */
EXPORTED struct kept_stderr {
    bool is_kept;
    struct file_identity file;
    int copy;
} rmaguard_stderr;

/* A child that outlives the job must not hold the launcher's pipe open. */
static void close_copy(void) {
    if (descriptor_is_on(rmaguard_stderr.copy, rmaguard_stderr.file))
        close(rmaguard_stderr.copy);
    rmaguard_stderr.copy = -1;
}

/* If MPI is loaded late, the number may be a data file's already. A stream that was redirected on
 * purpose is still open, and is passed on to other programs. */
void stderr_keep(void) {
    if (rmaguard_stderr.is_kept)
        return;
    int saved_errno = errno;
    int fd =
        fileno(stderr) == STDERR_FILENO && fcntl(STDERR_FILENO, F_GETFD) == 0 ? STDERR_FILENO : -1;
    rmaguard_stderr = (struct kept_stderr){true, descriptor_identity(fd), descriptor_copy(fd)};
    pthread_atfork(NULL, NULL, close_copy);
    errno = saved_errno;
}

int stderr_descriptor(void) {
    if (!rmaguard_stderr.is_kept || descriptor_is_on(STDERR_FILENO, rmaguard_stderr.file))
        return STDERR_FILENO;
    return descriptor_is_on(rmaguard_stderr.copy, rmaguard_stderr.file) ? rmaguard_stderr.copy : -1;
}

bool write_all(int fd, const char *bytes, size_t length) {
    struct signal_hold hold;
    signals_hold(&hold, HOLD_WRITE_SIGNALS);
    size_t done = 0;
    while (done < length) {
        ssize_t written = write(fd, bytes + done, length - done);
        if (written >= 0)
            done += (size_t)written;
        else if (errno == EAGAIN)
            poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            break;
    }
    signals_release(&hold);
    return done == length;
}

void write_to_stderr(const char *bytes, size_t length) {
    int saved_errno = errno;
    write_all(stderr_descriptor(), bytes, length);
    errno = saved_errno;
}

void say(const char *format, ...) {
    char line[2048] = "rmaguard: ";
    size_t length = strlen(line);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line + length, sizeof line - length - 1, format, arguments);
    va_end(arguments);
    length = strlen(line);
    line[length++] = '\n';
    write_to_stderr(line, length);
}

void drain_stream(int fd) {
    struct stat status;
    fd = fd == STDERR_FILENO ? stderr_descriptor() : fd;
    if (fstat(fd, &status) != 0 || !S_ISFIFO(status.st_mode))
        return;
    int unread = 0;
    for (int waited_ms = 0; waited_ms < DRAIN_LIMIT_MS; waited_ms++) {
        if (ioctl(fd, FIONREAD, &unread) != 0 || unread == 0)
            return;
        poll(NULL, 0, 1);
    }
}

/* glibc's fcloseall flushes as exit does. fflush(NULL) would wait for a thread blocked in fgets. */
void flush_program_output(void) {
    fcloseall();
}
