/* More call sites than any cache holds. */
#include "support/scenario.h"

#include <dlfcn.h>

#define VISIT                                                                                      \
    MPI_Win_lock(MPI_LOCK_SHARED, rank, 0, win);                                                   \
    MPI_Win_unlock(rank, win);
#define TEN(calls) calls calls calls calls calls calls calls calls calls calls

/* NOLINTNEXTLINE(readability-function-size) */
static __attribute__((noinline)) void visit_from_many_sites(void){TEN(TEN(TEN(VISIT VISIT VISIT)))}

SCENARIO(a_late_site_is_named_and_dlerror_is_kept) {
    // run: ranks=1 halt
    CHECK(!dlopen("/no/such/library.so", RTLD_NOW));
    visit_from_many_sites();
    CHECK(dlerror());
    MPI_Win_lock(MPI_LOCK_SHARED, rank, 0, win); // site: lock
    MPI_Win_free(&win);                          // expect: error free-in-epoch also=lock
}
