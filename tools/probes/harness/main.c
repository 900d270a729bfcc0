#include "harness/probe.h"
#include "harness/signs.h"
#include "harness/surroundings.h"
#include "probes.h"
#include "records.h"

#include <string.h>

static const struct probe {
    const char *name;
    void (*run)(void);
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

/* With more ranks than cores a barrier can take whole time slices. That scales all patience. */
static void measure_pace(void) {
    enum { BARRIERS = 3 };
    CALL(Barrier, MPI_COMM_WORLD); /* the first may have to connect */
    double began = seconds_now();
    for (int i = 0; i < BARRIERS; i++)
        CALL(Barrier, MPI_COMM_WORLD);
    double own = (seconds_now() - began) / BARRIERS;
    CALL(Allreduce, &own, &world.pace, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    if (world.rank == 0)
        record(world.rank, RECORD_PACE, "%f", world.pace);
}

/* It sends nothing, so that the command learns all this even if the transport is broken. */
void probe_startup(void) {
    report_host();
    if (world.rank != 0)
        return;
    report_library();
    record(world.rank, RECORD_PASSED, "MPI_Init returned on %d rank%s", world.size,
           world.size == 1 ? "" : "s");
}

static void run(const struct probe *probe) {
    bool is_startup = probe->run == probe_startup;
    if (is_startup)
        report_library();
    /* Most programs do without MPI_THREAD_MULTIPLE, under which libraries take other paths. */
    join(probe->run == probe_threads ? MPI_THREAD_MULTIPLE : MPI_THREAD_FUNNELED);
    if (!is_startup)
        measure_pace();
    if (!is_startup && world.size < 2)
        skip("it needs 2 ranks, and the job has 1");
    else
        probe->run();
    enter("MPI_Finalize");
    arrive("in MPI_Finalize");
    leave(MPI_Finalize());
    record(world.rank, RECORD_ENDED, "%s", probe->name);
}

EXPORTED int probes_main(const char *name, long work_ms);

int probes_main(const char *name, long work_ms) {
    world = (struct world){.rank = NO_RANK, .work = (double)work_ms / 1000};
    handle_signals();
    report_progress();
    for (size_t i = 0; i < COUNT_OF(probes); i++) {
        if (strcmp(name, probes[i].name) == 0) {
            run(&probes[i]);
            return 0;
        }
    }
    record(NO_RANK, RECORD_UNUSABLE, "the installed probes lack %s: install rmaguard again", name);
    return 0;
}
