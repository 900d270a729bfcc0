/* Threads that only atomics order. The `races` level cannot see those, and so claims no error. */
extern "C" {
#include "races/common.h"
}

#include <atomic>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <thread>
#include <unistd.h>

// run: checks=races

namespace {

std::atomic<int> ready;

void await_ready() {
    while (ready == 0)
        std::this_thread::yield();
}

} // namespace

THREADED_SCENARIO(within_one_rank) {
    MPI_Win_lock_all(0, win);
    std::thread first([] {
        TURN(0); // site: first
        ready = 1;
    });
    await_ready();
    TURN(0); // expect: warning race-rma with=first hint="--checks memory"
    first.join();
    MPI_Win_unlock_all(win);
}

/* Rank 1's threads pass on what rank 0 has told, for rank 2. */
THREADED_SCENARIO(on_the_way_between_ranks) {
    // run: checks=races ranks=3
    MPI_Win_lock_all(0, win);
    TURN(0); // site: first
    ON(0, MPI_Send(nullptr, 0, MPI_BYTE, 1, 0, WORLD));
    std::thread listener([] {
        ON(1, MPI_Recv(nullptr, 0, MPI_BYTE, 0, 0, WORLD, MPI_STATUS_IGNORE));
        ready = 1;
    });
    await_ready();
    ON(1, MPI_Send(nullptr, 0, MPI_BYTE, 2, 0, WORLD));
    ON(2, MPI_Recv(nullptr, 0, MPI_BYTE, 1, 0, WORLD, MPI_STATUS_IGNORE));
    TURN(2); // expect: warning race-rma with=first
    listener.join();
    MPI_Win_unlock_all(win);
}

/* The put completes after the message has left, so no order of the threads would do. */
THREADED_SCENARIO(too_late_for_any_atomic) {
    MPI_Win_lock_all(0, win);
    std::thread late([] {
        ON(0, WRITE(0, 8));
        MPI_Win_flush(0, win);
        for (ready = 1; ready != 2;)
            std::this_thread::yield();
        TURN(0); // site: late
    });
    await_ready();
    ON(0, MPI_Send(nullptr, 0, MPI_BYTE, 1, 0, WORLD));
    ON(1, MPI_Recv(nullptr, 0, MPI_BYTE, 0, 0, WORLD, MPI_STATUS_IGNORE));
    ON(1, usleep(200000));
    ready = 2;
    late.join();
    TURN(1); // expect: error race-rma with=late
    MPI_Win_unlock_all(win);
}

/* As std::latch and std::counting_semaphore sleep. */
THREADED_SCENARIO(through_a_futex) {
    MPI_Win_lock_all(0, win);
    std::thread first([] {
        TURN(0);
        while (syscall(SYS_futex, &ready, FUTEX_WAKE_PRIVATE, 1) == 0)
            std::this_thread::yield();
    });
    while (syscall(SYS_futex, &ready, FUTEX_WAIT_PRIVATE, 0, nullptr) != 0)
        continue;
    TURN(0);
    first.join();
    MPI_Win_unlock_all(win);
}
