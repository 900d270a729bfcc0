#include "transport/tags.h"

#include "mpi/job.h"

#include <stdatomic.h>

static int64_t reserve_tag(int64_t lowest) {
    static _Atomic int64_t next = FIRST_TOKEN_TAG;
    int64_t seen = next;
    while (!atomic_compare_exchange_weak(&next, &seen, (seen > lowest ? seen : lowest) + 1))
        continue;
    return seen > lowest ? seen : lowest;
}

/* Members that have made the same windows agree at once, and others in the second round, unless
 * another thread takes the tag in between. */
int agree_on_tag(MPI_Comm comm) {
    for (int64_t tag = reserve_tag(0);;) {
        int64_t extremes[] = {tag, -tag};
        if (library.Allreduce(MPI_IN_PLACE, extremes, 2, MPI_INT64_T, MPI_MAX, comm) !=
                MPI_SUCCESS ||
            extremes[0] > library_highest_tag())
            return 0;
        if (extremes[0] == -extremes[1])
            return (int)tag;
        if (tag < extremes[0])
            tag = reserve_tag(extremes[0]);
    }
}
