#include "os/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* Above the numbers that scripts choose, and within the kernel's first table of 64. */
enum { PREFERRED_NUMBER = 50 };

struct file_identity descriptor_identity(int fd) {
    struct stat status;
    int saved_errno = errno;
    bool exists = fstat(fd, &status) == 0;
    errno = saved_errno;
    return exists ? (struct file_identity){true, status.st_dev, status.st_ino}
                  : (struct file_identity){0};
}

bool descriptor_is_on(int fd, struct file_identity file) {
    struct file_identity now = descriptor_identity(fd);
    return file.exists && now.exists && now.device == file.device && now.inode == file.inode;
}

int descriptor_copy(int fd) {
    int copy = fcntl(fd, F_DUPFD_CLOEXEC, PREFERRED_NUMBER);
    return copy >= 0 ? copy : fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
}

int descriptor_keep(int fd) {
    int copy = fd < 0 ? -1 : descriptor_copy(fd);
    if (fd < 0 || (copy < 0 && fd > STDERR_FILENO))
        return fd;
    int cause = errno;
    close(fd);
    errno = cause;
    return copy;
}
