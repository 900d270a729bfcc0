/* Every operation under every kind of epoch, on every kind of window that has memory of its own. */
#include "support/operations.h"
#include "support/scenario.h"

// run: ranks=3 window=allocate
// run: ranks=3 window=create
// run: ranks=3 window=shared
// run: ranks=3 window=shared fixups=none
// run: ranks=1 window=allocate

SCENARIO(every_epoch) {
    for (enum epoch epoch = FENCE; epoch < EPOCH_KINDS; epoch++)
        exercise_operations(epoch);
}

THREADED_SCENARIO(every_epoch_with_threads_allowed) {
    // run: ranks=2
    every_epoch();
}
