/* Every op on every predefined type that takes it, singly and in bulk, at any alignment. */
#include "shared/model/elements.h"
#include "shared/model/layouts.h"
#include "shared/model/random.h"
#include "support/scenario.h"

#include <stdio.h>
#include <string.h>

// run: window=none
// expect: warning atomic-misaligned anywhere several

/* Odd counts, so that a vectorised loop has a remainder. */
enum { SIZE = 8192, FEW = 3, MANY = 131, FILLER = 0xa5 };
enum way { FETCH_AND_OP, ACCUMULATE, GET_ACCUMULATE, SWAP_EQUAL, SWAP_UNEQUAL };

struct trial {
    const struct element *element;
    enum op op;
    enum way way;
    int count, shift; /* of all buffers, from an aligned address */
    struct layout one;
    MPI_Aint extent;
};

static _Alignas(64) unsigned char origin[SIZE], result[SIZE], wanted[SIZE], wanted_result[SIZE];
static unsigned char compare[MAX_ELEMENT], *target;
static int failures;

/* Fills the target and the origin, and works out what must become of them. */
static void prepare(const struct trial *t) {
    const int size = size_of(t->element);
    memset(target, FILLER, SIZE);
    memset(origin, FILLER + 1, SIZE);
    memset(result, FILLER + 2, SIZE);
    memcpy(wanted, target, SIZE);
    memcpy(wanted_result, result, SIZE);
    for (int i = 0; i < t->count; i++) {
        unsigned char held[MAX_ELEMENT], offered[MAX_ELEMENT];
        const MPI_Aint at = t->shift + i * t->extent;
        draw_value(t->element, held);
        do
            draw_value(t->element, offered);
        while (t->way >= SWAP_EQUAL && memcmp(held, offered, (size_t)size) == 0);
        memcpy(compare, t->way == SWAP_EQUAL ? held : offered, (size_t)size);
        scatter(&t->one, target + at, held, size);
        scatter(&t->one, origin + at, offered, size);
        if (t->way != ACCUMULATE)
            scatter(&t->one, wanted_result + at, held, size);
        combine(t->element, t->op, held, offered);
        scatter(&t->one, wanted + at, held, size);
    }
}

static int issue(const struct trial *t) {
    MPI_Datatype type = t->element->type;
    const unsigned char *from = origin + t->shift;
    unsigned char *into = result + t->shift;
    if (t->way == FETCH_AND_OP)
        return MPI_Fetch_and_op(from, into, type, peer, t->shift, mpi_op(t->op), win);
    if (t->way == ACCUMULATE)
        return MPI_Accumulate(from, t->count, type, peer, t->shift, t->count, type, mpi_op(t->op),
                              win);
    if (t->way == GET_ACCUMULATE)
        return MPI_Get_accumulate(from, t->count, type, into, t->count, type, peer, t->shift,
                                  t->count, type, mpi_op(t->op), win);
    return MPI_Compare_and_swap(from, compare, into, type, peer, t->shift, win);
}

static bool matches(const struct trial *t, const unsigned char *got, unsigned char *model) {
    for (int byte = 0; byte < t->one.size; byte++) {
        for (int i = 0; i < t->count && is_unused_byte(t->element, byte); i++) {
            const MPI_Aint at = t->shift + i * t->extent + t->one.offsets[byte];
            model[at] = got[at];
        }
    }
    return memcmp(got, model, SIZE) == 0;
}

static bool passes(struct trial *t, enum way way, int count) {
    t->way = way, t->count = count;
    prepare(t);
    MPI_Win_sync(win);
    const int class = error_class(issue(t));
    MPI_Win_flush(peer, win);
    MPI_Win_sync(win);
    const bool stored = matches(t, target, wanted), fetched = matches(t, result, wanted_result);
    if (class == MPI_SUCCESS && stored && fetched)
        return true;
    fprintf(stderr, "%s on %d %s, way %d, shift %d: error class %d, target %s, result %s\n",
            op_name(t->op), count, t->element->name, way, t->shift, class,
            stored ? "right" : "wrong", fetched ? "right" : "wrong");
    failures++;
    return false;
}

/* One line of output is enough for a pair that fails. */
static bool passes_in_every_way(struct trial *t) {
    static const int counts[] = {1, 1, 1, FEW, MANY};
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++)
        if (!passes(t, FETCH_AND_OP, 1) || !passes(t, GET_ACCUMULATE, counts[i]) ||
            (t->op != NO_OP && !passes(t, ACCUMULATE, counts[i])))
            return false;
    return true;
}

static bool swaps_only_if_equal(struct trial *t) {
    t->op = REPLACE;
    if (!passes(t, SWAP_EQUAL, 1))
        return false;
    t->op = NO_OP;
    return passes(t, SWAP_UNEQUAL, 1);
}

static void try_at_each_shift(struct trial *t, bool (*attempt)(struct trial *)) {
    static const int shifts[] = {64, 65, 68, 126};
    for (size_t i = 0; i < sizeof shifts / sizeof *shifts; i++) {
        t->shift = shifts[i];
        if (!attempt(t))
            return;
    }
}

static void try_element(const struct element *element) {
    struct trial trial = {.element = element};
    MPI_Aint lb = 0;
    MPI_Type_get_extent(element->type, &lb, &trial.extent);
    CHECK(map_layout(&trial.one, 1, element->type));
    for (trial.op = MAX; trial.op <= NO_OP; trial.op++)
        if (takes_op(element, trial.op))
            try_at_each_shift(&trial, passes_in_every_way);
    if (takes_swap(element))
        try_at_each_shift(&trial, swaps_only_if_equal);
}

SCENARIO(every_op_and_type) {
    int count = 0, unit = 0;
    const struct element *elements = predefined_elements(&count);
    MPI_Aint size = 0;
    MPI_Win_allocate_shared(SIZE, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &target, &win);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    MPI_Win_shared_query(win, peer, &size, &unit, &target);
    MPI_Win_lock_all(0, win);
    for (int i = rank; i < count; i += ranks)
        try_element(&elements[i]);
    MPI_Win_unlock_all(win);
    MPI_Barrier(MPI_COMM_WORLD);
    CHECK(count > 0 && failures == 0);
}
