/* The one probe that is no correct program: MPI_Win_allocate_shared over ranks that share no
 * memory. A library may refuse it. The harm is in one that accepts it and then does not share. */
#include "harness/payload.h"
#include "harness/probe.h"
#include "probes.h"

enum { SEGMENT = 64 };

static bool spans_hosts(void) {
    MPI_Comm host = host_comm();
    int neighbours = 0;
    CALL(Comm_size, host, &neighbours);
    CALL(Comm_free, &host);
    return neighbours < world.size;
}

static void store_to_the_right(MPI_Win win, const unsigned char *own, unsigned char *theirs) {
    CALL(Win_lock_all, 0, win);
    payload_fill(theirs, SEGMENT, world.rank, 1);
    CALL(Win_sync, win);
    CALL(Barrier, MPI_COMM_WORLD);
    CALL(Win_sync, win);
    payload_check(own, SEGMENT, world.left, 1, "a store to a shared window that was accepted");
    CALL(Win_unlock_all, win);
}

void probe_shared_across_hosts(void) {
    if (!spans_hosts()) {
        skip("it needs 2 hosts, and the job has 1");
        return;
    }
    MPI_Win win = MPI_WIN_NULL;
    unsigned char *own = NULL;
    arrive("in MPI_Win_allocate_shared");
    enter("MPI_Win_allocate_shared");
    int error = MPI_Win_allocate_shared(SEGMENT, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &own, &win);
    uint64_t refusals = sum_over_ranks(error != MPI_SUCCESS);
    if (refusals == (uint64_t)world.size) {
        pass("the library refuses such a window with an error, as it should; rmaguard's shared "
             "fixup serves one");
        return;
    }
    if (refusals > 0)
        fail("the library refused the window on some ranks only");

    unsigned char *theirs = NULL;
    MPI_Aint size = 0;
    int unit = 0;
    CALL(Win_set_errhandler, win, MPI_ERRORS_RETURN);
    CALL(Win_shared_query, win, world.right, &size, &unit, &theirs);
    if (!theirs || size < SEGMENT)
        fail("the library accepted the window, but gave rank %d no address for rank %d's part",
             world.rank, world.right);
    store_to_the_right(win, own, theirs);
    CALL(Win_free, &win);
    pass("the library accepts such a window, and stores reach the other hosts");
}
