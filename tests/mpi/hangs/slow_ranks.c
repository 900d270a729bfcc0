/* Legal programs that wait for longer than a diagnosis takes, because one rank is slow. */
#include "hangs/common/waiting.h"

#include <signal.h>
#include <time.h>
#include <unistd.h>

// expect: note shared-not-shareable at=shared_window repaired across-hosts optional

SCENARIO(sleeping_holder) {
    // run: ranks=4
    // run: ranks=4 hosts=2 window=shared
    if (rank == 0)
        HOLD(1);
    MPI_Barrier(WORLD);
    if (rank == 0) {
        dawdle();
        MPI_Win_unlock(1, win);
    } else if (rank == 1) {
        VISIT(1);
        CHECK(cells[0] == 1);
    }
    MPI_Barrier(WORLD);
}

/* Between hosts nothing happens at a target that is outside MPI. */
SCENARIO(sleeping_target) {
    // run: ranks=4 hosts=2 window=create round-robin
    if (rank == 0)
        dawdle();
    else
        VISIT(0);
    CHECK(settled(1) == (rank == 0));
}

SCENARIO(late_post_in_a_chain) {
    // run: ranks=4 window=create
    // run: ranks=4 hosts=2 window=shared
    if (rank == 0) {
        dawdle();
    } else {
        MPI_Win_start(group_of(rank - 1), 0, win);
        PUT(rank - 1);
        MPI_Win_complete(win);
    }
    if (peer != 0) {
        MPI_Win_post(group_of(peer), 0, win);
        MPI_Win_wait(win);
        CHECK(cells[peer] == 1);
    }
    MPI_Win_fence(0, win);
}

/* Rank 0 waits for rank 1 all along, and rank 1 for rank 0; but rank 0 can give up. */
SCENARIO(polling_until_a_deadline) {
    if (rank == 0) {
        int done = 0;
        MPI_Win_post(group_of(1), 0, win);
        for (const time_t end = time(NULL) + DAWDLE_S; time(NULL) <= end; usleep(100)) {
            MPI_Win_test(win, &done);
            CHECK(!done);
        }
        SEND(1);
        MPI_Win_wait(win);
    } else {
        RECEIVE(0);
        MPI_Win_start(group_of(0), 0, win);
        MPI_Win_complete(win);
    }
}

/* Rank 0 is stopped in a receive that it has long been in. Only then is the message sent. */
SCENARIO(stopped_rank) {
    // run: ranks=3
    // run: ranks=3 hosts=3
    int pid = getpid();
    MPI_Bcast(&pid, 1, MPI_INT, 0, WORLD);
    if (rank == 0)
        HOLD(1);
    MPI_Barrier(WORLD);
    if (rank == 0) {
        RECEIVE(1);
        MPI_Win_unlock(1, win);
    } else if (rank == 1) {
        RECEIVE(2);
        SEND(0);
        VISIT(1);
        CHECK(cells[0] == 1);
    } else {
        sleep(3);
        CHECK(kill(pid, SIGSTOP) == 0);
        SEND(1);
        dawdle();
        CHECK(kill(pid, SIGCONT) == 0);
    }
}
