#include "mpi/progress.h"

#include "mpi/job.h"
#include "os/clock.h"

#define PROGRESS_INTERVAL (10 * MICROSECOND)

/* Reading the clock costs more than several flushes. In a tight loop the coarse clock stands in for
 * it a few times, and shows whether the loop has turned into a slow one. */
enum { CALLS_PER_CLOCK_READ = 24, COARSE_READS = 7 };

static _Thread_local struct pace {
    uint64_t progress_ns;
    uint64_t read_ns;
    uint64_t coarse_ns;
    int period;
    int coarse_reads_left;
} own_pace;

int progress_if_due(void) {
    struct pace *pace = &own_pace;
    uint64_t coarse_ns = coarse_now_ns();
    calls_until_clock_read = pace->period;
    if (pace->coarse_reads_left-- > 0 && coarse_ns == pace->coarse_ns)
        return 0;
    uint64_t now = now_ns();
    uint64_t elapsed = now - pace->progress_ns;
    /* A loop that sleeps or computes between polls makes progress at every one. */
    bool is_slow = elapsed > (uint64_t)(pace->period + 1) * PROGRESS_INTERVAL;
    calls_until_clock_read = pace->period = is_slow ? 0 : CALLS_PER_CLOCK_READ;
    bool is_tight = !is_slow && now - pace->read_ns < PROGRESS_INTERVAL;
    pace->coarse_reads_left = is_tight ? COARSE_READS : 0;
    pace->read_ns = now;
    pace->coarse_ns = coarse_ns;
    if (elapsed >= PROGRESS_INTERVAL) {
        library_progress();
        pace->progress_ns = now_ns();
    }
    return 0;
}
