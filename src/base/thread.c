#include "base/thread.h"

#include <sys/syscall.h>
#include <unistd.h>

FAST_THREAD_LOCAL uint32_t known_thread_id;

uint32_t learn_thread_id(void) {
    known_thread_id = (uint32_t)syscall(SYS_gettid);
    return known_thread_id;
}
