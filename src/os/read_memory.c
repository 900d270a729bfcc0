#include "os/read_memory.h"

#include "os/thread_id.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

/* The kernel sets no bit in the word, atomically. */
int probe_write(uintptr_t address) {
    int saved_errno = errno;
    uint32_t other = 0;
    int error = syscall(SYS_futex, &other, FUTEX_WAKE_OP_PRIVATE, 0, 0, address & -sizeof other,
                        FUTEX_OP(FUTEX_OP_OR, 0, FUTEX_OP_CMP_EQ, 1)) < 0
                    ? errno
                    : 0;
    errno = saved_errno;
    return error;
}

/* The kernel loads the word to compare it, and then moves no waiter. */
bool memory_is_readable(uintptr_t first, size_t bytes) {
    int saved_errno = errno;
    uint32_t other = 0;
    bool is_readable = first + bytes >= first;
    for (uintptr_t page = first - first % SMALLEST_PAGE; is_readable && page < first + bytes;
         page += SMALLEST_PAGE)
        is_readable = syscall(SYS_futex, page, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0, &other, 0) >= 0 ||
                      errno != EFAULT;
    errno = saved_errno;
    return is_readable;
}

/* For a sandbox that forbids the kernel's copy. Only an unmapping at this moment can fault. */
static __attribute__((no_sanitize("address", "thread"))) bool
probe_and_copy(char *to, uintptr_t from, size_t bytes) {
    if (!memory_is_readable(from, bytes))
        return false;
    for (size_t i = 0; i < bytes; i++)
        to[i] = *(const volatile char *)(from + i);
    return true;
}

/* Not the C library's wrapper, which sanitizers intercept. */
bool read_memory(void *to, uintptr_t from, size_t bytes) {
    int saved_errno = errno;
    long copied = syscall(SYS_process_vm_readv, kernel_thread_id(), &(struct iovec){to, bytes}, 1,
                          &(struct iovec){(void *)from, bytes}, 1, 0);
    bool is_read =
        copied >= 0 || errno == EFAULT ? copied == (long)bytes : probe_and_copy(to, from, bytes);
    errno = saved_errno;
    return is_read;
}
