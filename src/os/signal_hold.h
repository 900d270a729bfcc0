/* Keeps the program's signals and cancellation away from a piece of our work, and the signals that
 * our work causes away from the program. Safe in a signal handler. */
#pragma once

#include <signal.h>

enum held_signals {
    HOLD_WRITE_SIGNALS, /* SIGPIPE and SIGXFSZ */
    HOLD_ALL_BUT_FAULTS,
};

struct signal_hold {
    sigset_t mask;
    sigset_t pending;
    int cancellation; /* MPI calls are no cancellation points, but our writes would be. */
};

void signals_hold(struct signal_hold *hold, enum held_signals which);

/* Discards a SIGPIPE or SIGXFSZ that has come since. errno is kept. */
void signals_release(const struct signal_hold *hold);
