/* Starting MPI at a thread level, and keeping a thread inside it. */
#pragma once

#include "support/threads.h"

#define SEND(to) MPI_Send(&one, 1, MPI_LONG, to, 0, MPI_COMM_WORLD)
#define RECEIVE(from) MPI_Recv(&(long){0}, 1, MPI_LONG, from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE)

static inline void start_at(int level, const char *window) {
    int provided = -1;
    MPI_Init_thread(NULL, NULL, level, &provided);
    CHECK(provided == level);
    open_window(window);
}
