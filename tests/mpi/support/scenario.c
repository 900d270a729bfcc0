#include "support/scenario.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct scenario *scenarios;

void register_scenario(struct scenario *scenario) {
    scenario->next = scenarios;
    scenarios = scenario;
}

void check(bool holds, const char *condition, const char *file, int line) {
    if (holds)
        return;
    fprintf(stderr, "%s:%d: rank %d: failed: %s\n", file, line, rank, condition);
    _Exit(EXIT_FAILURE);
}

int error_class(int code) {
    int result = MPI_SUCCESS;
    MPI_Error_class(code, &result);
    return result;
}

static void start_mpi(enum start start) {
    if (start == START_MPI_WITH_THREADS) {
        int provided = MPI_THREAD_SINGLE;
        MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
        CHECK(provided == MPI_THREAD_MULTIPLE);
    } else {
        MPI_Init(NULL, NULL);
    }
}

static void end_mpi(void) {
    int ended = 0;
    MPI_Finalized(&ended);
    if (ended)
        return;
    if (win != MPI_WIN_NULL)
        MPI_Win_free(&win);
    MPI_Finalize();
}

int main(int argc, char **argv) {
    const struct scenario *scenario = scenarios;
    while (scenario && !(argc > 1 && strcmp(scenario->name, argv[1]) == 0))
        scenario = scenario->next;
    if (!scenario) {
        fprintf(stderr, "usage: %s SCENARIO [allocate|create|shared|none]\n", argv[0]);
        return EXIT_FAILURE;
    }
    if (scenario->start != START_NOTHING) {
        start_mpi(scenario->start);
        open_window(argc > 2 ? argv[2] : "allocate");
    }
    scenario->body();
    end_mpi();
    return EXIT_SUCCESS;
}
