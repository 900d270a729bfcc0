/* libunwind has its own _Unwind_* functions. If they replaced the C++ runtime's, a cancelled
 * thread would skip its destructors. */
extern "C" {
#include "support/scenario.h"
}

#include <pthread.h>
#include <stdexcept>
#include <unistd.h>

namespace {

int destroyed;

struct Witness {
    ~Witness() {
        destroyed++;
    }
};

void *wait_to_be_cancelled(void *) {
    const Witness witness;
    for (;;)
        pause();
}

void check_unwinding() {
    destroyed = 0;
    pthread_t thread;
    CHECK(pthread_create(&thread, nullptr, wait_to_be_cancelled, nullptr) == 0);
    pthread_cancel(thread);
    pthread_join(thread, nullptr);
    CHECK(destroyed == 1);
    try {
        const Witness witness;
        throw std::runtime_error("thrown");
    } catch (const std::runtime_error &) {
        CHECK(destroyed == 2);
    }
}

void throw_error(MPI_Win *, int *, ...) { // NOLINT(cert-dcl50-cpp): MPI's signature
    throw std::runtime_error("MPI");
}

} // namespace

SCENARIO(with_no_finding) {
    check_unwinding();
}

SCENARIO(after_a_finding) {
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    PUT(peer); // expect: error op-outside-epoch
    check_unwinding();
}

/* C++ programs turn MPI errors into exceptions. One must not leave the checker switched off. */
SCENARIO(error_handler_that_throws) {
    MPI_Errhandler handler;
    MPI_Win_create_errhandler(throw_error, &handler);
    MPI_Win_set_errhandler(win, handler);
    bool caught = false;
    MPI_Win_lock_all(0, win);
    try {
        MPI_Win_lock_all(0, win); // expect: error lock-duplicate
    } catch (const std::runtime_error &) {
        caught = true;
    }
    CHECK(caught);
    MPI_Win_unlock_all(win);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    PUT(peer); // expect: error op-outside-epoch
}
