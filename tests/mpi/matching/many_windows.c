/* Legal ways to make, use and free windows, which matching must follow without a finding. */
#include "support/threads.h"

// run: ranks=4 window=none
// run: ranks=4 window=none hosts=2

enum { BYTES = 64, HUNDREDS = 200, ALIVE = 40, THREADS = 3, FENCES = 100 };

struct window {
    MPI_Win win;
    long *cells;
    MPI_Group group;
    int next;
};

static struct window make(MPI_Comm comm, bool shared) {
    struct window made;
    int size = 0;
    MPI_Comm_rank(comm, &made.next);
    MPI_Comm_size(comm, &size);
    MPI_Comm_group(comm, &made.group);
    made.next = (made.next + 1) % size;
    // site: made
    (shared ? MPI_Win_allocate_shared : MPI_Win_allocate)(BYTES, sizeof(long), MPI_INFO_NULL, comm,
                                                          &made.cells, &made.win);
    return made;
}

static void release(struct window *window) {
    MPI_Win_free(&window->win);
    MPI_Group_free(&window->group);
}

static void put_between_fences(const struct window *window, long value) {
    MPI_Win_fence(MPI_MODE_NOPRECEDE, window->win);
    MPI_Put(&value, 1, MPI_LONG, window->next, 0, 1, MPI_LONG, window->win);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window->win);
    CHECK(window->cells[0] == value);
}

static void put_in_an_exposure(const struct window *window, long value) {
    MPI_Win_post(window->group, 0, window->win);
    MPI_Win_start(window->group, 0, window->win);
    MPI_Put(&value, 1, MPI_LONG, window->next, 1, 1, MPI_LONG, window->win);
    MPI_Win_complete(window->win);
    MPI_Win_wait(window->win);
    CHECK(window->cells[1] == value);
}

static void use(const struct window *window, long value) {
    put_between_fences(window, value);
    put_in_an_exposure(window, value);
}

SCENARIO(hundreds_made_and_freed) {
    // skip: mpich3: may hang in MPI_Win_complete
    // expect: note shared-not-shareable repaired at=made across-hosts
    struct window alive[ALIVE];
    for (int i = 0; i < HUNDREDS; i++) {
        /* Windows are freed in another order than they were made in. */
        struct window *slot = &alive[i < ALIVE ? i : i * 7 % ALIVE];
        if (i >= ALIVE)
            release(slot);
        *slot = make(MPI_COMM_WORLD, i % 3 == 0);
        use(slot, i);
    }
    for (int i = 0; i < ALIVE; i++) {
        use(&alive[i], i);
        release(&alive[i]);
    }
}

static MPI_Comm duplicated_without_blocking(void) {
    MPI_Comm comm;
    MPI_Request request;
    MPI_Comm_idup(MPI_COMM_WORLD, &comm, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    return comm;
}

/* The rank that is left out makes no call at all. */
static MPI_Comm made_without(int left_out) {
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Group group;
    MPI_Group_excl(everyone(), 1, &left_out, &group);
    if (rank != left_out)
        MPI_Comm_create_group(MPI_COMM_WORLD, group, 0, &comm);
    return comm;
}

static void outlive(MPI_Comm comm) {
    if (comm == MPI_COMM_NULL)
        return;
    struct window windows[] = {make(comm, false), make(comm, true)};
    MPI_Comm_free(&comm);
    for (int i = 0; i < 2; i++) {
        use(&windows[i], i + 1);
        release(&windows[i]);
    }
}

SCENARIO(communicators_of_every_origin_freed_early) {
    // skip: mpich3: may hang in MPI_Win_complete
    // expect: note shared-not-shareable repaired at=made across-hosts
    struct window throughout = make(MPI_COMM_WORLD, false);
    for (int left_out = 0; left_out < ranks; left_out++) {
        MPI_Comm comm;
        outlive(made_without(left_out));
        use(&throughout, left_out);
        outlive(duplicated_without_blocking());
        MPI_Comm_split(MPI_COMM_WORLD, 0, (rank + left_out) % ranks, &comm);
        outlive(comm);
        if (rank == left_out) {
            MPI_Comm_dup(MPI_COMM_SELF, &comm);
            outlive(comm);
        }
    }
    release(&throughout);
}

static struct window threads_windows[THREADS];

static void fence_own_window(int thread) {
    if (thread == rank % THREADS)
        linger(); /* so that the ranks are sure to differ in their order */
    for (int i = 0; i < FENCES; i++)
        put_between_fences(&threads_windows[thread], i);
    release(&threads_windows[thread]);
}

THREADED_SCENARIO(threads_fence_their_windows_in_any_order) {
    // run: ranks=2 window=none
    // run: ranks=2 window=none hosts=2 mpi=mpich
    // expect: note shared-not-shareable repaired at=made across-hosts
    for (int thread = 0; thread < THREADS; thread++)
        threads_windows[thread] = make(MPI_COMM_WORLD, thread == 0);
    run_threads(THREADS, fence_own_window);
}
