#include "os/pages.h"

#include "os/fault_handler.h"
#include "os/modules.h"

#include <errno.h>
#include <linux/futex.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef MADV_POPULATE_READ
#define MADV_POPULATE_READ 22
#endif
#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

static uintptr_t page_of(uintptr_t address) {
    return address & ~((uintptr_t)sysconf(_SC_PAGESIZE) - 1);
}

static bool are_mapped(uintptr_t first, uintptr_t end) {
    /* Sanitizers intercept the function, and would check the memory around. */
    return syscall(SYS_msync, page_of(first), end - page_of(first), MS_ASYNC) == 0 ||
           errno != ENOMEM;
}

/* Then a protected page may be one that it admits on demand, as a garbage collector does. */
static bool program_handles_faults(void) {
    return !fault_is_fatal(SIGSEGV);
}

/* The file may yet grow. A protected page gives EINVAL. */
static bool is_past_its_file(uintptr_t address) {
    return madvise((void *)page_of(address), 1, MADV_POPULATE_READ) != 0 && errno == EFAULT;
}

/* The kernel loads the word to compare it, and then moves no waiter. */
static bool is_readable(uintptr_t address) {
    uint32_t other = 0;
    uintptr_t word = address & ~(uintptr_t)(sizeof other - 1);
    return syscall(SYS_futex, word, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0, &other, 0) >= 0 ||
           errno != EFAULT || is_past_its_file(address);
}

bool pages_are_accessible(uintptr_t first, uintptr_t end) {
    if (first < LOWEST_ADDRESS || end < first)
        return false;
    int saved_errno = errno;
    bool are_accessible =
        (are_mapped(first, end) &&
         ((is_readable(first) && is_readable(end - 1)) || program_handles_faults())) ||
        gpu_runtime_is_loaded();
    errno = saved_errno;
    return are_accessible;
}

/* The kernel sets no bit in the word, atomically. */
bool page_is_writable(uintptr_t address) {
    int saved_errno = errno;
    uint32_t other = 0;
    bool is_writable = syscall(SYS_futex, &other, FUTEX_WAKE_OP_PRIVATE, 0, 0,
                               address & ~(uintptr_t)(sizeof other - 1),
                               FUTEX_OP(FUTEX_OP_OR, 0, FUTEX_OP_CMP_EQ, 1)) >= 0 ||
                       errno != EFAULT || program_handles_faults() || gpu_runtime_is_loaded();
    errno = saved_errno;
    return is_writable;
}

bool pages_reserve(void *memory, size_t size) {
    uintptr_t first = page_of((uintptr_t)memory);
    return madvise((void *)first, (uintptr_t)memory + size - first, MADV_POPULATE_WRITE) == 0 ||
           errno == EINVAL;
}
