/* OpenMP's constructs, each with a race and then with the order that it promises. */
// run: checks=memory
#include "memory/common/accesses.h"

static void fetch(long *place) {
    GET_INTO(*place, 0);
    MPI_Win_flush(peer, win);
}

static void master_and_barrier(void) {
    static long early, late;
#pragma omp parallel num_threads(2)
    {
#pragma omp master
        {
            fetch(&early);
            fetch(&late);
        }
        LOAD(early); // expect: error result-buffer-accessed threads
#pragma omp barrier
        LOAD(late);
    }
    STORE(late, 0);
}

static void single(void) {
    static long early, late;
#pragma omp parallel num_threads(2)
    {
#pragma omp single
        fetch(&late);
        LOAD(late);
#pragma omp single nowait
        fetch(&early);
        LOAD(early); // expect: error result-buffer-accessed
    }
}

static void sections(void) {
    static long value;
#pragma omp parallel num_threads(2)
    {
        long own = 0;
#pragma omp sections
        {
#pragma omp section
            {
                fetch(&value);
                fetch(&own);
            }
#pragma omp section
            {
                LOAD(value); // expect: error result-buffer-accessed
                LOAD(own);
            }
        }
        LOAD(value);
    }
}

static void critical_and_ordered(void) {
    static long value, in_turn;
#pragma omp parallel num_threads(2)
    {
#pragma omp critical
        {
            LOAD(value);
            fetch(&value);
        }
#pragma omp critical(named)
        STORE(cells[8], 1);
#pragma omp barrier
#pragma omp for ordered schedule(static, 1)
        for (int i = 0; i < 4; i++) {
#pragma omp ordered
            {
                LOAD(in_turn);
                fetch(&in_turn);
            }
        }
    }
}

/* With one thread, which runs both tasks. */
static void unordered_tasks(void) {
    static long value;
#pragma omp parallel num_threads(1)
    {
#pragma omp task
        fetch(&value);
#pragma omp task
        LOAD(value); // expect: error result-buffer-accessed
    }
}

static void fetch_to_own_stack(void) {
    long own = 0;
    STORE(own, 1);
#pragma omp critical
    fetch(&own);
}

static void ordered_tasks(void) {
    static long awaited, grouped, dependent, by_barrier, looped[4];
#pragma omp parallel num_threads(2)
    {
#pragma omp single
        {
#pragma omp task
            fetch(&awaited);
#pragma omp taskwait
            LOAD(awaited);
#pragma omp taskgroup
#pragma omp task
#pragma omp task untied
            fetch(&grouped);
            LOAD(grouped);
#pragma omp task depend(out : dependent)
            fetch(&dependent);
#pragma omp task depend(in : dependent)
            LOAD(dependent);
#pragma omp taskwait
#pragma omp taskloop grainsize(1)
            for (int i = 0; i < 4; i++) {
                fetch_to_own_stack();
                STORE(looped[i], i);
            }
            CHECK(looped[1] == 1 && looped[3] == 3);
            fetch(&looped[3]);
#pragma omp task
            fetch(&by_barrier);
        }
        LOAD(by_barrier);
    }
}

static void threadprivate_buffer(void) {
    static long own;
#pragma omp threadprivate(own)
#pragma omp parallel num_threads(2)
#pragma omp single
    for (int i = 0; i < 4; i++) {
#pragma omp task
        {
            fetch(&own);
            LOAD(own);
        }
    }
    GET_INTO(own, 0);
    LOAD(own); // expect: error result-buffer-accessed
    MPI_Win_flush(peer, win);
}

THREADED_SCENARIO(constructs) {
    MPI_Win_lock_all(0, win);
    master_and_barrier();
    single();
    sections();
    critical_and_ordered();
    unordered_tasks();
    ordered_tasks();
    threadprivate_buffer();
    MPI_Win_unlock_all(win);
}
