#include "soak/common/load.h"

#include <stdlib.h>
#include <string.h>

enum { BYTES = CELLS * sizeof(long) };

long scaled(long brief, long full) {
    return getenv("SOAK_FULL") ? full : brief;
}

static int neighbour(MPI_Comm comm, int step) {
    int own = 0;
    int size = 0;
    MPI_Comm_rank(comm, &own);
    MPI_Comm_size(comm, &size);
    return (own + size + step) % size;
}

struct window window_make(enum kind kind, MPI_Comm comm) {
    struct window window = {kind, .comm = comm, .next = neighbour(comm, 1)};
    MPI_Aint address = 0;
    int error = MPI_SUCCESS;
    if (kind == CREATED || kind == DYNAMIC)
        window.cells = aligned_alloc(64, BYTES);
    if (kind == ALLOCATED) {
        error = MPI_Win_allocate(BYTES, 1, MPI_INFO_NULL, comm, &window.cells, &window.win);
    } else if (kind == SHARED) {
        error = MPI_Win_allocate_shared(BYTES, 1, MPI_INFO_NULL, comm, &window.cells, &window.win);
    } else if (kind == CREATED) {
        error = MPI_Win_create(window.cells, BYTES, 1, MPI_INFO_NULL, comm, &window.win);
    } else {
        MPI_Win_create_dynamic(MPI_INFO_NULL, comm, &window.win);
        MPI_Win_attach(window.win, window.cells, BYTES);
        MPI_Get_address(window.cells, &address);
    }
    if (error != MPI_SUCCESS) {
        CHECK(error_class(error) == MPI_ERR_NO_MEM);
        free(kind == CREATED ? window.cells : NULL);
        return (struct window){.win = MPI_WIN_NULL};
    }
    memset(window.cells, 0, BYTES);
    MPI_Sendrecv(&address, 1, MPI_AINT, neighbour(comm, -1), 0, &window.origin, 1, MPI_AINT,
                 window.next, 0, comm, MPI_STATUS_IGNORE);
    return window;
}

void window_free(struct window *window) {
    MPI_Win_free(&window->win);
    if (window->kind == CREATED || window->kind == DYNAMIC)
        free(window->cells);
}

MPI_Aint cell_at(const struct window *window, int cell) {
    return window->origin + cell * (MPI_Aint)sizeof(long);
}

long window_settled(const struct window *window, int cell) {
    int own = neighbour(window->comm, 0);
    MPI_Barrier(window->comm);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, own, 0, window->win);
    long value = window->cells[cell];
    MPI_Win_unlock(own, window->win);
    return value;
}

static MPI_Group group_of_neighbour(MPI_Comm comm, int step) {
    MPI_Group all;
    MPI_Group group;
    MPI_Comm_group(comm, &all);
    MPI_Group_incl(all, 1, (int[]){neighbour(comm, step)}, &group);
    MPI_Group_free(&all);
    return group;
}

static void add(const struct window *window) {
    MPI_Accumulate(&one, 1, MPI_LONG, window->next, cell_at(window, 0), 1, MPI_LONG, MPI_SUM,
                   window->win);
}

void window_exercise(const struct window *window) {
    MPI_Group origins = group_of_neighbour(window->comm, -1);
    MPI_Group targets = group_of_neighbour(window->comm, 1);
    MPI_Win_fence(0, window->win);
    add(window);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window->win);
    for (int is_empty = 0; is_empty < 2; is_empty++) {
        MPI_Win_post(origins, 0, window->win);
        MPI_Win_start(targets, 0, window->win);
        if (!is_empty)
            add(window);
        MPI_Win_complete(window->win);
        MPI_Win_wait(window->win);
    }
    MPI_Barrier(window->comm);
    MPI_Win_lock(MPI_LOCK_SHARED, window->next, 0, window->win);
    add(window);
    MPI_Win_unlock(window->next, window->win);
    MPI_Group_free(&origins);
    MPI_Group_free(&targets);
}
