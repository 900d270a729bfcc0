/* Waiting ranks poll and yield, which keeps every core busy. Linked into a program, this makes them
 * sleep in place of yielding, so that many jobs can wait side by side and beside other tests. */
#include <sched.h>
#include <unistd.h>

enum { NAP_US = 2000 };

__attribute__((visibility("default"))) int sched_yield(void) {
    return usleep(NAP_US);
}
