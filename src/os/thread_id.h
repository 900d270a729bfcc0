/* glibc has had gettid only since 2.30. */
#pragma once

#include <sys/syscall.h>
#include <unistd.h>

static inline pid_t kernel_thread_id(void) {
    return (pid_t)syscall(SYS_gettid);
}
