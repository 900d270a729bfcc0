/* This process's place in the job, and its settings. Fixed between MPI_Init and MPI_Finalize. */
#pragma once

#include "common/options.h"
#include "mpi/library.h"
#include "report/suppressions.h"
#include "report/symbols/callsite.h"

/* The messages on job.everyone. */
enum own_tag { TAG_TALLY = 1, TAG_MESSAGE, TAG_NEVER_SENT = 32749, FIRST_TOKEN_TAG = 32768 };

struct job {
    bool active;
    bool is_finalized;
    struct callsite finalize_call;
    _Atomic bool has_windows;
    _Atomic bool has_untracked_windows; /* so that a handle that we do not know may be good */
    struct options options;
    struct suppressions suppressions;
    int rank;
    int size;
    bool thread_multiple;
    /* A private copy of MPI_COMM_WORLD, which returns its errors: a fault-tolerant job goes on
     * after a rank has died. MPI_COMM_NULL if some rank runs without rmaguard, and then we may make
     * no collective call at all. */
    MPI_Comm everyone;
    MPI_Comm self;              /* private too, and returns its errors */
    pthread_mutex_t self_mutex; /* threads take turns at its collective calls */
    unsigned common_fixups;     /* those that every rank has on */
    const char *why_no_feed;    /* of loads and stores, as far as the loader knows; or NULL */
    enum check_level lowest_checks;
    bool any_enforces;
    bool all_profile;
    bool settings_differ;
    bool any_thread_multiple;
    _Atomic bool has_sessions; /* the program has called MPI_Session_init, at any time */
    bool cross_checks;         /* ranks compare their epochs, and watch for deadlocks */
};

INTERNAL struct job job;

/* Takes the result of one of our calls on job.everyone. A failure is recorded as a gap. */
bool own_call_succeeded(int error);

/* Collective. Returns a tag on job.everyone that no member of `comm` has been given before, so that
 * a window's messages need no communicator of their own; or 0 if none is left. */
int agree_on_tag(MPI_Comm comm);

/* Lets the library serve other processes' operations and the program's pending messages. */
void library_progress(void);

/* Ends the whole job, even if the library's abort hangs. */
COLD _Noreturn void job_abort(int status);

/* For when even os/reserve.h has no memory, and other ranks would wait for this one for good. */
COLD _Noreturn void job_out_of_memory(void);
