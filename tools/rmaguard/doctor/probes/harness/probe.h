/* What a probe is written with. A probe is a correct MPI program that checks its own results. */
#pragma once

#include "util/compiler.h"

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct world {
    int rank, size;
    int left, right; /* its neighbours in a ring */
    int thread_level;
    double work;            /* the seconds for which a probe repeats itself */
    double barrier_seconds; /* the seconds that a barrier takes; the same on all ranks */
};
extern struct world world;

/* Makes the call MPI_NAME, which counts as progress. An error ends the probe. */
#define CALL(name, ...)                                                                            \
    (arrive("in MPI_" #name), POLL(name, __VA_ARGS__), arrive("after MPI_" #name))

/* As CALL, inside a loop that waits, where going round is no progress. */
#define POLL(name, ...) (enter("MPI_" #name), leave(MPI_##name(__VA_ARGS__)))

/* `place` is a literal that completes "rank 3 is ...". */
void arrive(const char *place);
void enter(const char *call);
void leave(int error);

/* Reports a failed check, and waits for the command to end the job. */
_Noreturn void fail(const char *format, ...) PRINTF(1, 2);

/* A probe ends with one of these on all ranks, in the same words. */
void pass(const char *format, ...) PRINTF(1, 2);
void skip(const char *reason);

double seconds_now(void);

/* Batches grow while they are quick and end when the time is up, alike on all ranks. */
struct batches {
    int number;     /* of the current one, from 1 */
    uint64_t first; /* it has the rounds from `first` up to `end`; these too count from 1 */
    uint64_t end;
    double began, last_began;
};

/* Collective. Start with all zeroes. There are at least two. */
bool next_batch(struct batches *batches);

/* Pairs neighbours for an odd `turn`, who mostly share a host, and else ranks that lie far apart.
 * A rank that is left over gets itself. */
int partner_of(int rank, int size, int turn);

/* Collective. */
uint64_t sum_over_ranks(uint64_t own);

/* Collective. The ranks that can share memory with this one. */
MPI_Comm host_comm(void);

/* Zeroed, and aligned to a cache line. */
void *aligned_zeroes(size_t bytes);

/* Collective. A zeroed window whose displacements count bytes. Its size is rounded up, so that a
 * library's trouble with odd sizes shows in that probe alone. `base` is the address of a pointer.
 */
MPI_Win plain_window(size_t bytes, void *base);

/* Lets the library and other processes run. */
void let_others_run(void);
