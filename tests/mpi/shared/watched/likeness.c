/* Prints what a program can tell of a window, to be compared with a run on the bare library.
 * The mistakes are on purpose. */
#include "support/scenario.h"

#include <stdint.h>
#include <stdio.h>
#include <unistd.h>

enum { NO_SUCH_ASSERTION = 1 << 20 };

static int handled;

static void note_error(MPI_Win *window, int *code, ...) {
    (void)window;
    handled = error_class(*code);
}

/* Returns whether the call has succeeded. */
static bool tell(const char *what, int code) {
    if (rank == 0)
        printf("rank 0: %s gives class %d, and its handler %d\n", what, error_class(code), handled);
    handled = MPI_SUCCESS;
    return code == MPI_SUCCESS;
}

#define TELL(call) tell(#call, call)

static void expose_to_self(void) {
    MPI_Win_post(group_of(rank), 0, win);
    MPI_Win_start(group_of(rank), 0, win);
}

static void end_exposure(void) {
    MPI_Win_complete(win);
    MPI_Win_wait(win);
}

static void with_no_epoch(void) {
    TELL(PUT(peer));
    TELL(ADD(rank));
    TELL(MPI_Win_flush(peer, win));
    TELL(MPI_Win_flush_local_all(win));
    TELL(MPI_Win_sync(win));
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    TELL(PUT(peer));
}

static void with_bad_types(void) {
    double real = 1, other = 0, old = 0;
    MPI_Win_lock_all(0, win);
    TELL(MPI_Compare_and_swap(&real, &other, &old, MPI_FLOAT, peer, 0, win));
    TELL(MPI_Compare_and_swap(&real, &other, &old, MPI_CHAR, peer, 0, win));
    TELL(MPI_Accumulate(&one, 1, MPI_LONG, peer, 1, 1, MPI_INT64_T, MPI_SUM, win));
    MPI_Win_unlock_all(win);
}

static void with_bad_assertions(void) {
    TELL(MPI_Win_fence(NO_SUCH_ASSERTION, win));
    if (TELL(MPI_Win_lock_all(NO_SUCH_ASSERTION, win)))
        MPI_Win_unlock_all(win);
    if (TELL(MPI_Win_post(MPI_GROUP_EMPTY, NO_SUCH_ASSERTION, win)))
        MPI_Win_wait(win);
}

static void in_a_lock(void) {
    MPI_Win_lock(MPI_LOCK_SHARED, rank, 0, win);
    TELL(MPI_Win_fence(0, win));
    if (TELL(MPI_Win_start(MPI_GROUP_EMPTY, 0, win)))
        MPI_Win_complete(win);
    if (!TELL(MPI_Win_free(&win)))
        MPI_Win_unlock(rank, win);
}

static void in_a_start(void) {
    expose_to_self();
    TELL(PUT(peer));
    TELL(MPI_Win_fence(0, win));
    if (TELL(MPI_Win_lock(MPI_LOCK_SHARED, peer, 0, win)))
        MPI_Win_unlock(peer, win);
    if (!TELL(MPI_Win_free(&win)))
        end_exposure();
}

static void in_a_fence(void) {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Win_fence(0, win);
    PUT(peer);
    TELL(MPI_Rput(&one, 1, MPI_LONG, peer, CELLS - 1, 1, MPI_LONG, win, &request));
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    TELL(MPI_Win_flush_all(win));
    if (TELL(MPI_Win_lock_all(0, win)))
        MPI_Win_unlock_all(win);
    if (TELL(MPI_Win_post(MPI_GROUP_EMPTY, 0, win)))
        MPI_Win_wait(win);
    if (!TELL(MPI_Win_free(&win)))
        MPI_Win_fence(0, win);
}

static void with_bad_arguments(void) {
    long got[2] = {0};
    MPI_Win_lock_all(0, win);
    TELL(MPI_Get(got, 1, MPI_LONG, peer, CELLS, 1, MPI_LONG, win));
    TELL(MPI_Get(got, 1, MPI_LONG, peer, -1, 1, MPI_LONG, win));
    TELL(MPI_Get(got, -1, MPI_LONG, peer, 0, -1, MPI_LONG, win));
    TELL(MPI_Get(got, 1, MPI_LONG, ranks, 0, 1, MPI_LONG, win));
    TELL(MPI_Accumulate(&one, 1, MPI_LONG, peer, 0, 1, MPI_LONG, MPI_OP_NULL, win));
    TELL(MPI_Win_attach(win, got, sizeof got));
    TELL(MPI_Win_shared_query(win, peer, &(MPI_Aint){0}, &(int){0}, &(void *){NULL}));
    MPI_Win_unlock_all(win);
}

static void with_no_locks(void) {
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, "no_locks", "true");
    MPI_Win_set_info(win, info);
    MPI_Info_free(&info);
    if (TELL(MPI_Win_lock_all(0, win)))
        MPI_Win_unlock_all(win);
}

static void with_another_rank_locked(void) {
    MPI_Win_lock(MPI_LOCK_SHARED, rank, 0, win);
    TELL(MPI_Put(&one, 0, MPI_LONG, peer, 0, 0, MPI_LONG, win));
    TELL(MPI_Win_flush(peer, win));
    MPI_Win_unlock(rank, win);
}

static void make_mistakes(const char *kind, size_t left_out) {
    void (*const mistakes[])(void) = {with_no_epoch, with_bad_types,     with_bad_assertions,
                                      in_a_lock,     in_a_start,         in_a_fence,
                                      with_no_locks, with_bad_arguments, with_another_rank_locked};
    for (size_t i = 0; i < sizeof mistakes / sizeof *mistakes - left_out; i++) {
        MPI_Errhandler handler; /* MPICH 4.0.2 releases it in an MPI_Win_free that fails. */
        MPI_Win_create_errhandler(note_error, &handler);
        open_window(kind);
        MPI_Win_set_errhandler(win, handler);
        mistakes[i]();
        MPI_Barrier(MPI_COMM_WORLD);
        if (win != MPI_WIN_NULL)
            MPI_Win_free(&win);
    }
}

/* A shared window answers the last two kinds by the standard, where libraries may crash. */
SCENARIO(mistakes) {
    make_mistakes("shared", 2);
}

SCENARIO(mistakes_on_allocated_memory) {
    make_mistakes("allocate", 0);
}

static void tell_info(void) {
    MPI_Info info;
    int count = 0;
    MPI_Win_get_info(win, &info);
    MPI_Info_get_nkeys(info, &count);
    for (int i = 0; i < count && rank == 0; i++) {
        char key[MPI_MAX_INFO_KEY + 1], value[256];
        MPI_Info_get_nthkey(info, i, key);
        MPI_Info_get(info, key, sizeof value - 1, value, &(int){0});
        printf("rank 0: %s is %s\n", key, value);
    }
    MPI_Info_free(&info);
}

static void tell_properties(MPI_Aint size, MPI_Info info) {
    void *base = NULL, *attribute = NULL;
    MPI_Aint *bytes = NULL;
    int *unit = NULL, *flavor = NULL, *model = NULL, found = 0;
    MPI_Win_allocate(size, 3 + rank, info, MPI_COMM_WORLD, &base, &win);
    MPI_Win_get_attr(win, MPI_WIN_BASE, &attribute, &found);
    MPI_Win_get_attr(win, MPI_WIN_SIZE, &bytes, &found);
    MPI_Win_get_attr(win, MPI_WIN_DISP_UNIT, &unit, &found);
    MPI_Win_get_attr(win, MPI_WIN_CREATE_FLAVOR, &flavor, &found);
    MPI_Win_get_attr(win, MPI_WIN_MODEL, &model, &found);
    if (rank == 0)
        printf("rank 0: null %d, base %d, size %ld, unit %d, flavour %d, model %d\n", !base,
               attribute == base, (long)*bytes, *unit, *flavor, *model);
    tell_info();
    MPI_Win_free(&win);
}

SCENARIO(properties_of_allocated_memory) {
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, "no_locks", "true");
    MPI_Info_set(info, "accumulate_ordering", "none");
    MPI_Info_set(info, "alloc_shared_noncontig", "true");
    tell_properties(48, MPI_INFO_NULL);
    tell_properties(0, MPI_INFO_NULL);
    tell_properties(48, info);
    MPI_Info_free(&info);
}

static void tell_place(const char *what, const void *place) {
    if (rank == 0 && place)
        printf("rank 0: %s is at %zu in its page\n", what,
               (uintptr_t)place % (size_t)getpagesize());
    else if (rank == 0)
        printf("rank 0: %s is null\n", what);
}

static void tell_layout(MPI_Aint size, const char *noncontig) {
    MPI_Info info;
    void *base = NULL;
    int found = 0;
    MPI_Info_create(&info);
    MPI_Info_set(info, "alloc_shared_noncontig", noncontig);
    MPI_Win_allocate_shared(size, 1, info, MPI_COMM_WORLD, &base, &win);
    MPI_Info_free(&info);
    tell_place("the allocation", base);
    MPI_Win_get_attr(win, MPI_WIN_BASE, &base, &found);
    tell_place("the attribute", base);
    for (int owner = -1; owner < ranks; owner++) {
        MPI_Win_shared_query(win, owner < 0 ? MPI_PROC_NULL : owner, &size, &found, &base);
        tell_place("a segment", base);
    }
    MPI_Win_free(&win);
}

SCENARIO(layouts) {
    for (int empty_rank = -1; empty_rank < ranks; empty_rank++) {
        tell_layout(rank == empty_rank ? 0 : 9, "true");
        tell_layout(rank == empty_rank ? 0 : 9, "false");
    }
}
