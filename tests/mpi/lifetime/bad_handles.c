/* Each kind of call, with a handle that is no window. */
#include "support/scenario.h"

#define REFUSED(call) CHECK(error_class(call) == MPI_ERR_WIN)

static void call_everything(MPI_Win bad) {
    long value = 0;
    int flag = 0;
    void *base = NULL;
    MPI_Group group = everyone();
    MPI_Request request;
    MPI_Info info;
    /* An error with no object is raised on the first up to MPI 3.1, and since on the second. */
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    // expect: error win-invalid
    REFUSED(MPI_Put(&one, 1, MPI_LONG, peer, 0, 1, MPI_LONG, bad));
    // expect: error win-invalid
    REFUSED(MPI_Get(&value, 1, MPI_LONG, peer, 0, 1, MPI_LONG, bad));
    // expect: error win-invalid
    REFUSED(MPI_Accumulate(&one, 1, MPI_LONG, peer, 0, 1, MPI_LONG, MPI_SUM, bad));
    // expect: error win-invalid
    REFUSED(MPI_Fetch_and_op(&one, &value, MPI_LONG, peer, 0, MPI_SUM, bad));
    // expect: error win-invalid
    REFUSED(MPI_Rget(&value, 1, MPI_LONG, peer, 0, 1, MPI_LONG, bad, &request));
    REFUSED(MPI_Win_fence(0, bad));                       // expect: error win-invalid
    REFUSED(MPI_Win_post(group, 0, bad));                 // expect: error win-invalid
    REFUSED(MPI_Win_start(group, 0, bad));                // expect: error win-invalid
    REFUSED(MPI_Win_complete(bad));                       // expect: error win-invalid
    REFUSED(MPI_Win_wait(bad));                           // expect: error win-invalid
    REFUSED(MPI_Win_test(bad, &flag));                    // expect: error win-invalid
    REFUSED(MPI_Win_lock(MPI_LOCK_SHARED, peer, 0, bad)); // expect: error win-invalid
    REFUSED(MPI_Win_unlock(peer, bad));                   // expect: error win-invalid
    REFUSED(MPI_Win_lock_all(0, bad));                    // expect: error win-invalid
    REFUSED(MPI_Win_unlock_all(bad));                     // expect: error win-invalid
    REFUSED(MPI_Win_flush(peer, bad));                    // expect: error win-invalid
    REFUSED(MPI_Win_flush_local_all(bad));                // expect: error win-invalid
    REFUSED(MPI_Win_sync(bad));                           // expect: error win-invalid
    REFUSED(MPI_Win_attach(bad, &value, sizeof value));   // expect: error win-invalid
    REFUSED(MPI_Win_detach(bad, &value));                 // expect: error win-invalid
    REFUSED(MPI_Win_get_group(bad, &group));              // expect: error win-invalid
    // expect: error win-invalid
    REFUSED(MPI_Win_get_attr(bad, MPI_WIN_BASE, &base, &flag));
    REFUSED(MPI_Win_get_info(bad, &info));                   // expect: error win-invalid
    REFUSED(MPI_Win_set_name(bad, "name"));                  // expect: error win-invalid
    REFUSED(MPI_Win_set_errhandler(bad, MPI_ERRORS_RETURN)); // expect: error win-invalid
    REFUSED(MPI_Win_free(&bad));                             // expect: error win-invalid
}

SCENARIO(null) {
    call_everything(MPI_WIN_NULL);
}

SCENARIO(stale_copy) {
    // run: window=allocate
    // run: window=shared
    MPI_Win copy = win;
    MPI_Win_fence(0, win); /* in case the last window that was used is remembered */
    MPI_Win_free(&win);
    call_everything(copy);
}
