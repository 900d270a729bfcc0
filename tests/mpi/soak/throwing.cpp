/* An error handler that throws through rmaguard's frames, as the C++ bindings' did. */
// run: checks=rules
// run: checks=races window=shared
extern "C" {
#include "soak/common/load.h"
}

namespace {

struct Failure {
    int code;
};

/* NOLINTNEXTLINE(readability-non-const-parameter,cert-dcl50-cpp): MPI sets the signature */
void throw_failure(MPI_Win * /*failed*/, int *code, ...) {
    throw Failure{*code};
}

#define THROWS(call)                                                                               \
    try {                                                                                          \
        call;                                                                                      \
        CHECK(false);                                                                              \
    } catch (const Failure &failure) {                                                             \
        CHECK(failure.code != MPI_SUCCESS);                                                        \
    }

void use_every_epoch() {
    const window all = {ALLOCATED, peer, win, WORLD, cells, 0};
    window_exercise(&all);
    CHECK(settled(0) == ADDED_BY_EXERCISE);
    clear_cells();
}

} // namespace

SCENARIO(the_program_carries_on) {
    MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
    MPI_Win_create_errhandler(throw_failure, &handler);
    MPI_Win_set_errhandler(win, handler);
    MPI_Errhandler_free(&handler);
    for (int round = 0; round < 2; round++) {
        THROWS(MPI_Win_lock(-1, peer, 0, win))               // expect: error lock-type-invalid
        THROWS(MPI_Win_lock(MPI_LOCK_SHARED, ranks, 0, win)) // expect: error rank-invalid
        THROWS(MPI_Win_unlock(peer, win))                    // expect: error unlock-without-lock
        THROWS(MPI_Win_wait(win))                            // expect: error wait-without-post
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, peer, 0, win);
        // expect: error count-negative
        THROWS(MPI_Put(&one, -1, MPI_LONG, peer, 0, -1, MPI_LONG, win))
        MPI_Win_unlock(peer, win);
        MPI_Barrier(WORLD);
        use_every_epoch();
    }
}
