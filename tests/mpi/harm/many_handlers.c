/* rmaguard stands in for each of the program's error handlers, up to a bound. */
#include "support/scenario.h"

static int calls;

static void count_call(MPI_Win *window, int *code, ...) {
    (void)window, (void)code;
    calls++;
}

/* The others are never called, so any distinct address serves. */
static void handle_with_the_last_of(int functions) {
    static char unused[128];
    MPI_Errhandler handler;
    for (int i = 1; i < functions; i++) {
        MPI_Win_create_errhandler((MPI_Win_errhandler_function *)(void *)&unused[i], &handler);
        MPI_Errhandler_free(&handler);
    }
    MPI_Win_create_errhandler(count_call, &handler);
    MPI_Win_set_errhandler(win, handler);
    MPI_Errhandler_free(&handler);
    MPI_Win_call_errhandler(win, MPI_ERR_OTHER);
    CHECK(calls == 1);
}

SCENARIO(as_many_as_fit) {
    handle_with_the_last_of(64);
}

SCENARIO(one_more) {
    // run: incomplete
    handle_with_the_last_of(65);
}
