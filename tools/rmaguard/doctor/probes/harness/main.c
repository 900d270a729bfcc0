/* Starts MPI, and runs the probes that the command has named. */
#include "harness/heartbeat.h"
#include "harness/platform.h"
#include "harness/probe.h"
#include "probes.h"
#include "records.h"

#include <string.h>

typedef void probe_function(void);

static const struct {
    const char *name;
    probe_function *run;
} probes[] = {
#define ROW(name, function) {name, function},
    PROBES(ROW)};

static void join(int thread_level) {
    CALL(Init_thread, NULL, NULL, thread_level, &world.thread_level);
    handle_signals();
    CALL(Comm_set_errhandler, MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    CALL(Comm_rank, MPI_COMM_WORLD, &world.rank);
    CALL(Comm_size, MPI_COMM_WORLD, &world.size);
    world.left = (world.rank + world.size - 1) % world.size;
    world.right = (world.rank + 1) % world.size;
    record(world.rank, RECORD_JOINED, "%d", world.size);
}

/* With more ranks than cores a barrier can take whole time slices. Every timeout scales with it. */
static void time_barrier(void) {
    enum { BARRIERS = 3 };
    CALL(Barrier, MPI_COMM_WORLD); /* the first may have to connect */
    double began = seconds_now();
    for (int i = 0; i < BARRIERS; i++)
        CALL(Barrier, MPI_COMM_WORLD);
    double own = (seconds_now() - began) / BARRIERS;
    CALL(Allreduce, &own, &world.barrier_seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    if (world.rank == 0)
        record(world.rank, RECORD_BARRIER_TIME, "%f", world.barrier_seconds);
}

/* This probe sends nothing, so that the command learns all this even if the transport is broken. */
void probe_startup(void) {
    report_host();
    report_library();
    record(world.rank, RECORD_PASSED, "MPI_Init returned on %d rank%s", world.size,
           world.size == 1 ? "" : "s");
}

static void run_all(probe_function *const *chosen, int count) {
    bool is_startup = chosen[0] == probe_startup;
    if (is_startup)
        report_library();
    /* Most programs do without MPI_THREAD_MULTIPLE, under which libraries take other paths. */
    join(chosen[0] == probe_threads ? MPI_THREAD_MULTIPLE : MPI_THREAD_FUNNELED);
    if (!is_startup)
        time_barrier();
    for (; record_stage < count; record_stage++) {
        if (!is_startup && world.size < 2)
            skip("it needs 2 ranks, and the job has 1");
        else
            chosen[record_stage]();
    }
    enter("MPI_Finalize");
    arrive("in MPI_Finalize");
    leave(MPI_Finalize());
    arrive(NULL); /* or the next heartbeat would take it back in */
    record(world.rank, RECORD_ENDED, "through MPI_Finalize");
}

static probe_function *named(const char *name) {
    for (size_t i = 0; i < COUNT_OF(probes); i++)
        if (strcmp(name, probes[i].name) == 0)
            return probes[i].run;
    record(NO_RANK, RECORD_UNUSABLE, "the installed probes lack %s: install rmaguard again", name);
    return NULL;
}

EXPORTED int probes_main(char *names, long work_ms);

int probes_main(char *names, long work_ms) {
    world = (struct world){.rank = NO_RANK, .work = (double)work_ms / 1000};
    probe_function *chosen[COUNT_OF(probes)] = {NULL};
    int count = 0;
    for (; names && count < (int)COUNT_OF(chosen); count++) {
        chosen[count] = named(strsep(&names, ","));
        if (!chosen[count])
            return 0;
    }
    handle_signals();
    report_progress();
    run_all(chosen, count);
    return 0;
}
