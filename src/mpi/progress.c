#include "mpi/progress.h"

#include "mpi/job.h"
#include "os/clock.h"

#define PROGRESS_INTERVAL (10 * MICROSECOND)

/* Reading the clock costs more than a flush. */
enum { CALLS_PER_CLOCK_READ = 24 };

int progress_if_due(void) {
    static _Thread_local uint64_t last_ns;
    static _Thread_local int period;
    uint64_t elapsed = now_ns() - last_ns;
    /* A loop that sleeps or computes between polls makes progress at every one. */
    bool is_slow = elapsed > (uint64_t)(period + 1) * PROGRESS_INTERVAL;
    calls_until_clock_read = period = is_slow ? 0 : CALLS_PER_CLOCK_READ;
    if (elapsed >= PROGRESS_INTERVAL) {
        library_progress();
        last_ns = now_ns();
    }
    return 0;
}
