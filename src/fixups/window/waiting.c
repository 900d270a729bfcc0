/* How a rank waits in the shared-memory protocols. Their tests supply a step of their own. */
#include "fixups/window/protocols.h"
#include "mpi/job.h"
#include "util/spin.h"

void protocol_wait(unsigned *steps) {
    enum { SPINS_BEFORE_PROGRESS = 128 };
    if (*steps < SPINS_BEFORE_PROGRESS) {
        ++*steps;
        relax_processor();
    } else {
        library_progress();
        sched_yield();
    }
}
