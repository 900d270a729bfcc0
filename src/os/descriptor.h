/* A descriptor that we keep open. The program knows nothing of it, so it may close it, and then get
 * the number again for a file of its own. All of this is safe in a signal handler. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct file_identity {
    bool exists;
    dev_t device;
    ino_t inode;
};

struct file_identity descriptor_identity(int fd);

/* Whether `fd` is open, and on that file. Ask before each use. */
bool descriptor_is_on(int fd, struct file_identity file);

/* A duplicate that is closed on exec, with a number out of the program's way: never 0, 1 or 2,
 * which the program may have closed in order to fill them. -1 on failure. */
int descriptor_copy(int fd);

/* As descriptor_copy, and closes `fd`, which may be -1. */
int descriptor_keep(int fd);
