/* Random legal programs leave the bytes that a sequential model does, on our window and on the
 * library's. Whole segments and result buffers are compared, so holes must stay untouched.
 * FIRST_SEED and SEEDS in the environment choose other programs. */
#include "shared/model/library_faults.h"
#include "shared/model/perform.h"
#include "shared/model/random.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// expect: warning atomic-misaligned anywhere several optional

enum { DEFAULT_SEEDS = 12, EPOCHS = 12 };

static struct segment segments[MAX_RANKS];
static struct plan plan;
static enum { ONE_HOST, SEVERAL_HOSTS, LIBRARYS } window_kind;
static int host_of[MAX_RANKS];
static long seed;
static int epoch_number;

static void describe(const struct operation *o) {
    static const char *const calls[] = {"put",          "get", "accumulate", "get-accumulate",
                                        "fetch-and-op", "swap"};
    const int start = o->displacement * segments[o->target].unit;
    fprintf(stderr, "  %s %s %s, %d to %d, bytes %d..%d; sizes %d %d %d; derived %d %d %d%s%s\n",
            calls[o->call], op_name(o->op),
            o->base == o->element->type ? o->element->name : "record", o->origin, o->target,
            start + o->remote.low, start + o->remote.high - 1, o->source.layout.size,
            o->remote.size, o->result.layout.size, o->source.layout.type != o->base,
            o->remote.type != o->base, o->result.layout.type != o->base,
            o->with_request ? "; request" : "", o->from_bottom ? "; MPI_BOTTOM" : "");
}

/* The offset of the first difference, which is also printed, or -1. */
static int compare(const char *what, const unsigned char *got, const unsigned char *wanted,
                   int size) {
    for (int i = 0; i < size; i++) {
        if (got[i] != wanted[i]) {
            fprintf(stderr, "seed %ld, epoch %d of kind %d: byte %d of %s is %d, not %d\n", seed,
                    epoch_number, plan.epoch, i, what, got[i], wanted[i]);
            return i;
        }
    }
    return -1;
}

static void check_results(void) {
    for (const struct operation *o = plan.operations; o < plan.operations + plan.count; o++) {
        const bool wrong = o->origin == rank &&
                           compare("a result", o->result.bytes, o->wanted_result, 2 * REACH) >= 0;
        if (wrong)
            describe(o);
        CHECK(!wrong);
    }
}

static void check_segment(const unsigned char *own) {
    const int wrong = compare("the segment", own, segments[rank].bytes, segments[rank].size);
    for (const struct operation *o = plan.operations; o < plan.operations + plan.count; o++) {
        const int offset = wrong - o->displacement * segments[rank].unit;
        if (wrong >= 0 && o->target == rank && offset >= o->remote.low &&
            offset < o->remote.high + MAX_ELEMENT)
            describe(o);
    }
    CHECK(wrong < 0);
}

/* A library's faults narrow only what it has to carry. */
static bool admits(const struct operation *o) {
    const bool copies_directly = o->call <= GET && host_of[o->origin] == host_of[o->target];
    return window_kind == ONE_HOST || (window_kind == SEVERAL_HOSTS && copies_directly) ||
           library_can_do(o, window_kind == SEVERAL_HOSTS);
}

static void find_hosts(void) {
    int lowest = rank;
    MPI_Comm host;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    MPI_Bcast(&lowest, 1, MPI_INT, 0, host);
    MPI_Allgather(&lowest, 1, MPI_INT, host_of, 1, MPI_INT, MPI_COMM_WORLD);
    MPI_Comm_free(&host);
}

static void run_epochs(unsigned char *own) {
    int operations = 0;
    if (segments[rank].size > 0)
        memcpy(own, segments[rank].bytes, (size_t)segments[rank].size);
    for (epoch_number = 0; epoch_number < EPOCHS; epoch_number++) {
        draw_plan(&plan, segments, admits);
        if (window_kind != ONE_HOST)
            avoid_library_hangs(&plan, window_kind == SEVERAL_HOSTS);
        operations += plan.count;
        MPI_Barrier(MPI_COMM_WORLD);
        perform(&plan);
        check_results();
        if (plan.epoch == FENCE || plan.epoch == PSCW) {
            check_segment(own);
        } else {
            MPI_Barrier(MPI_COMM_WORLD);
            MPI_Win_lock(MPI_LOCK_SHARED, rank, 0, win);
            check_segment(own);
            MPI_Win_unlock(rank, win);
        }
    }
    CHECK(operations > EPOCHS);
}

static unsigned char *open_shared(const struct segment *segment) {
    unsigned char *own = NULL;
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, "alloc_shared_noncontig", seed % 3 == 0 ? "true" : "false");
    // site: made
    MPI_Win_allocate_shared(segment->size, segment->unit, info, MPI_COMM_WORLD, &own, &win);
    MPI_Info_free(&info);
    return own;
}

static unsigned char *open_allocated(const struct segment *segment) {
    unsigned char *own = NULL;
    MPI_Win_allocate(segment->size, segment->unit, MPI_INFO_NULL, MPI_COMM_WORLD, &own, &win);
    return own;
}

static unsigned char *open_created(const struct segment *segment) {
    static _Alignas(16) unsigned char memory[sizeof segment->bytes + 16];
    unsigned char *own = memory + seed % 2 * 8;
    MPI_Win_create(own, segment->size, segment->unit, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    return own;
}

static unsigned char *open_librarys(const struct segment *segment) {
    unsigned char *own = NULL;
    const int padded = (segment->size + 15) / 16 * 16; /* or MPICH 4.0.2 misplaces the data */
    MPI_Win_allocate(padded, segment->unit, MPI_INFO_NULL, MPI_COMM_WORLD, &own, &win);
    return own;
}

static long setting(const char *name, long otherwise) {
    const char *text = getenv(name);
    return text ? strtol(text, NULL, 10) : otherwise;
}

static void run_seeds(unsigned char *(*open)(const struct segment *segment)) {
    const long first = setting("FIRST_SEED", 1), end = first + setting("SEEDS", DEFAULT_SEEDS);
    for (seed = first; seed < end; seed++) {
        seed_random((uint64_t)seed);
        draw_segments(segments);
        run_epochs(open(&segments[rank]));
        MPI_Win_free(&win);
    }
}

SCENARIO(on_one_host) {
    // run: window=none ranks=3
    // run: window=none ranks=1
    window_kind = ONE_HOST;
    run_seeds(open_shared);
}

SCENARIO(allocated_on_one_host) {
    // run: window=none ranks=3
    // run: window=none ranks=1
    window_kind = ONE_HOST;
    run_seeds(open_allocated);
}

SCENARIO(created_on_one_rank) {
    // run: window=none ranks=1
    window_kind = ONE_HOST;
    run_seeds(open_created);
}

SCENARIO(on_several_hosts) {
    // run: window=none ranks=4 hosts=2
    // run: window=none ranks=4 hosts=2 round-robin
    // expect: note shared-not-shareable repaired at=made
    window_kind = SEVERAL_HOSTS;
    find_hosts();
    run_seeds(open_shared);
}

SCENARIO(on_the_librarys_window) {
    // run: window=none ranks=3 fixups=locks,shared,library
    window_kind = LIBRARYS;
    run_seeds(open_librarys);
}
