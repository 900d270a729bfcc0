#include "fixups/shared/progress.h"

#include "base/clock.h"
#include "base/spin.h"
#include "fixups/shared/protocols.h"
#include "model/library.h"

#define PROGRESS_INTERVAL (10 * MICROSECOND)

enum { LONGEST_PERIOD = 512, SPINS_BEFORE_PROGRESS = 128 };

FAST_THREAD_LOCAL int calls_until_progress;

/* Reading the clock costs more than a flush, so calls are counted; the period follows their pace,
 * so that a loop which sleeps between polls makes progress at every one. */
int progress_now(void) {
    static _Thread_local uint64_t last_ns;
    static _Thread_local int period;
    uint64_t elapsed = now_ns() - last_ns;
    if (elapsed < PROGRESS_INTERVAL)
        period = period < LONGEST_PERIOD / 2 ? 2 * period + 1 : LONGEST_PERIOD;
    else
        period = (int)((uint64_t)period * PROGRESS_INTERVAL / elapsed);
    calls_until_progress = period;
    library_progress();
    last_ns = now_ns();
    return 0;
}

void protocol_wait(unsigned *steps) {
    if (*steps < SPINS_BEFORE_PROGRESS) {
        ++*steps;
        relax_processor();
    } else {
        library_progress();
        sched_yield();
    }
}
