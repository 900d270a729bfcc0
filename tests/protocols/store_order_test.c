/* Two ranks each put, flush and get the other's cell: at least one must see the other's put. Even
 * x86 breaks this without a fence, and ThreadSanitizer cannot see it, so it is tried for real. */
#include "weakened.h"

#include <pthread.h>
#include <sched.h>
#include <stdio.h>

enum { BATCH = 256, BATCHES = 4000, BATCHES_WHEN_WEAKENED = 400000, SKIPPED = 77 };

static struct { _Alignas(256) _Atomic int value; } cells[2][BATCH];
static int seen[2][BATCH];
static _Alignas(256) shared_counter steps[2];
static _Atomic bool both_missed;

void protocol_wait(unsigned *count) {
    if (++*count > 10000)
        sched_yield();
}

static void meet(int side, uint32_t *step) {
    counter_signal(&steps[side], ++*step);
    counter_await(&steps[!side], *step);
}

static void *race(void *argument) {
    int side = argument != NULL;
    uint32_t step = 0;
    for (int batch = 1; batch <= (*weakened ? BATCHES_WHEN_WEAKENED : BATCHES) && !both_missed;
         batch++) {
        for (int i = 0; i < BATCH; i++) {
            store_relaxed(cells[side][i].value, batch);
            complete_direct_access();
            seen[side][i] = load_relaxed(cells[!side][i].value);
        }
        meet(side, &step);
        for (int i = 0; i < BATCH; i++)
            if (seen[0][i] != batch && seen[1][i] != batch)
                both_missed = true;
        meet(side, &step);
    }
    return NULL;
}

int main(void) {
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof cores, &cores) != 0 || CPU_COUNT(&cores) < 2) {
        puts("skipped: one core cannot reorder its stores as it sees them");
        return SKIPPED;
    }
    pthread_t other;
    if (pthread_create(&other, NULL, race, cells) != 0)
        return 2;
    race(NULL);
    pthread_join(other, NULL);
    puts(both_missed ? "both ranks missed the other's put" : "no put was missed");
    return both_missed;
}
