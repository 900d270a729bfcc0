/* Programs in which one rank's rmaguard is refused memory, for starvation_test.py. */
#include "soak/common/allocator.h"
#include "soak/common/load.h"

#include <stdio.h>
#include <stdlib.h>

enum { STARVED = 1 };

static long setting(const char *name) {
    const char *text = getenv(name);
    return text ? strtol(text, NULL, 10) : 0;
}

/* Each is in order with the one before it, by another means. */
static void take_turns(const struct window *window) {
    MPI_Datatype spaced;
    MPI_Request request;
    long values[2] = {0};
    MPI_Type_vector(2, 1, 2, MPI_LONG, &spaced);
    MPI_Type_commit(&spaced);
    MPI_Win_lock_all(0, window->win);
    for (int turn = 0; turn < 4; turn++) {
        MPI_Put((long[]){turn, turn}, 2, MPI_LONG, peer, cell_at(window, 4), 1, spaced,
                window->win);
        MPI_Win_flush(peer, window->win);
        MPI_Rget(values, 2, MPI_LONG, peer, cell_at(window, 6), 2, MPI_LONG, window->win, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        CHECK(values[0] == turn);
    }
    MPI_Type_free(&spaced);
    MPI_Win_unlock_all(window->win);
    MPI_Irecv(NULL, 0, MPI_LONG, peer, MPI_ANY_TAG, window->comm, &request);
    MPI_Send(NULL, 0, MPI_LONG, peer, 1, window->comm);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank, 0, window->win);
    CHECK(window->cells[4] == 3);
    MPI_Win_unlock(rank, window->win);
    MPI_Ibarrier(window->comm, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void use_a_window(enum kind kind) {
    MPI_Comm comm;
    MPI_Comm_dup(WORLD, &comm);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    struct window window = window_make(kind, comm);
    if (window.win != MPI_WIN_NULL) {
        window_exercise(&window);
        CHECK(window_settled(&window, 0) == ADDED_BY_EXERCISE);
        MPI_Barrier(comm);
        take_turns(&window);
        window_free(&window);
    }
    MPI_Comm_free(&comm);
}

static void say_how_it_went(void) {
    if (rank == STARVED)
        printf("refused %ld\n", allocations_refused());
}

UNSTARTED_SCENARIO(legal) {
    if (setting("PMI_RANK") + setting("OMPI_COMM_WORLD_RANK") == STARVED) {
        refuse_allocation(setting("NTH"), setting("LASTS"));
        if (setting("NO_RESERVE"))
            refuse_reserve();
    }
    MPI_Init_thread(NULL, NULL, setting("THREADS") ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE,
                    &(int){0});
    open_window("none");
    for (enum kind kind = 0; kind < KINDS; kind++)
        use_a_window(kind);
    MPI_Finalize();
    say_how_it_went();
}

static void start_without_reserve(const char *window_kind) {
    refuse_reserve();
    MPI_Init(NULL, NULL);
    open_window(window_kind);
}

/* Once the call's stack is known, the first allocation is the window's record, and the second its
 * sync state. Without that, the rank counts its collective calls unlike its peer. */
UNSTARTED_SCENARIO(at_a_creation) {
    start_without_reserve("none");
    for (volatile int turn = 0; turn < 2 * KINDS; turn++) {
        if (rank == STARVED && turn == KINDS)
            refuse_allocation(2, false);
        struct window window = window_make(turn % KINDS, WORLD);
        window_exercise(&window);
        window_free(&window);
    }
    say_how_it_went();
}

UNSTARTED_SCENARIO(at_a_new_datatype) {
    MPI_Datatype spaced;
    start_without_reserve("shared");
    MPI_Type_vector(2, 1, 2, MPI_LONG, &spaced);
    MPI_Type_commit(&spaced);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    MPI_Win_lock_all(0, win);
    refuse_allocation(1, true);
    int error = MPI_Put((long[]){1, 2}, 2, MPI_LONG, peer, 0, 1, spaced, win);
    refuse_allocation(0, false);
    CHECK(error_class(error) == MPI_ERR_NO_MEM);
    MPI_Win_unlock_all(win);
    MPI_Type_free(&spaced);
    say_how_it_went();
}

SCENARIO(at_a_mistake) {
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    if (rank != STARVED)
        return;
    refuse_everyone(true);
    MPI_Win_flush(peer, win);
    refuse_everyone(false);
    say_how_it_went();
}
