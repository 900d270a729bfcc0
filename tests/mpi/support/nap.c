/* Waiting ranks poll and yield, which keeps every core busy, and each yield may lose a time slice
 * to another test. Linked into a program, this makes them sleep in place of some yields. */
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef NAP_US
#define NAP_US 400
#define YIELDS_PER_NAP 16
#endif

__attribute__((visibility("default"))) int sched_yield(void) {
    static _Thread_local unsigned yields;
    return ++yields % YIELDS_PER_NAP ? (int)syscall(SYS_sched_yield) : usleep(NAP_US);
}
