/* glibc has exported these two only since 2.33; see os/old_glibc.h. On both of our processors its
 * struct stat is the kernel's. */
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#if __GLIBC_PREREQ(2, 33)
/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the header's are reserved */
int stat(const char *path, struct stat *status) {
    return (int)syscall(SYS_newfstatat, AT_FDCWD, path, status, 0);
}

int fstat(int fd, struct stat *status) {
    return (int)syscall(SYS_fstat, fd, status);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
#endif
