#include "base/message.h"

#include <errno.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { DRAIN_LIMIT_MS = 200 };

bool write_all(int fd, const char *bytes, size_t length) {
    while (length > 0) {
        ssize_t written = write(fd, bytes, length);
        if (written >= 0) {
            bytes += written;
            length -= (size_t)written;
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            return false;
        }
    }
    return true;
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
    write_all(STDERR_FILENO, line, length);
}

void drain_stream(int fd) {
    struct stat status;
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
