#include "checker/races/mpi/pending_counts.h"

#include <stdlib.h>

size_t pending_count, pending_buffers;
struct pending_tally pending_tally;

bool pending_start(void) {
    pending_tally.at_rank = calloc((size_t)job.size, sizeof *pending_tally.at_rank);
    return pending_tally.at_rank;
}
