#include "hangs/common/waiting.h"

#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

static long *slow_page;
static void (*page_delay)(void);

/* Hosts exchange snapshots after a third of the stall time, and that must fit in DAWDLE_S too. */
__attribute__((constructor)) static void shorten_stall_time(void) {
    setenv("RMAGUARD_STALL_TIME", "4", false);
}

void dawdle(void) {
    for (unsigned left = DAWDLE_S; left > 0;)
        left = sleep(left);
}

void dawdle_restlessly(void) {
    for (const time_t end = time(NULL) + DAWDLE_S; time(NULL) <= end;)
        sched_yield();
}

static void admit_late(int signal) {
    (void)signal;
    page_delay();
    mprotect(slow_page, sizeof *slow_page, PROT_READ | PROT_WRITE);
}

long *slow_long(long value, void (*delay)(void)) {
    const struct sigaction once = {.sa_handler = admit_late, .sa_flags = (int)SA_RESETHAND};
    slow_page =
        mmap(NULL, sizeof *slow_page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(slow_page != MAP_FAILED);
    *slow_page = value;
    page_delay = delay;
    CHECK(sigaction(SIGSEGV, &once, NULL) == 0);
    CHECK(mprotect(slow_page, sizeof *slow_page, PROT_NONE) == 0);
    return slow_page;
}

static _Thread_local time_t task_due;

bool serve_if_due(void) {
    if (task_due && time(NULL) > task_due) {
        task_due = 0;
        MPI_Win_start(group_of(1), 0, win);
        PUT(1);
        MPI_Win_complete(win);
        return true;
    }
    return false;
}

void depend_on_a_task(void (*receive)(void)) {
    if (rank == 0) {
        task_due = time(NULL) + DAWDLE_S;
        receive();
    } else {
        MPI_Win_post(group_of(0), 0, win);
        MPI_Win_wait(win);
        CHECK(cells[0] == 1);
        SEND(0);
    }
}

MPI_Comm pair_of(int first, int second) {
    MPI_Comm pair;
    MPI_Comm_split(WORLD, rank == first || rank == second ? 0 : MPI_UNDEFINED, rank == second,
                   &pair);
    return pair;
}
