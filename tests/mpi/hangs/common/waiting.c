#include "hangs/common/waiting.h"

#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

static long *slow_page;
static void (*page_delay)(void);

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

MPI_Comm pair_of(int first, int second) {
    MPI_Comm pair;
    MPI_Comm_split(WORLD, rank == first || rank == second ? 0 : MPI_UNDEFINED, rank == second,
                   &pair);
    return pair;
}
