#include "fixups/library/strided_gets.h"

#include "fixups/library/faults.h"
#include "fixups/library/notes.h"
#include "state/operation.h"
#include "state/types/cache.h"
#include "state/window_implementation.h"
#include "util/arithmetic.h"

#include <limits.h>
#include <stdlib.h>

static bool is_flat(MPI_Datatype type) {
    const struct datatype *known = datatype_find(type).type;
    return known && known->flat_size > 0;
}

bool get_would_end_early(const struct call_context *call) {
    if (!library_faults.ends_gets_early || (call->id != CALL_Rget && call->id != CALL_Rget_c))
        return false;
    const struct operation get = operation_of(call);
    return !(is_flat(get.result.type) && is_flat(get.target_type)) &&
           window_has_rank(call->window, get.target);
}

/* The arguments of MPI_Type_create_struct. Without the arrays, blocks are only counted. */
struct blocks {
    int64_t count;
    int *lengths;
    MPI_Aint *places;
    MPI_Datatype *types;
    int64_t bytes_left;
};

static void add_row(struct blocks *blocks, MPI_Datatype type, int64_t at, int64_t length,
                    int64_t extent) {
    for (int64_t done = 0; done < length; done += INT_MAX, blocks->count++)
        if (blocks->lengths) {
            blocks->lengths[blocks->count] = (int)smaller((uint64_t)(length - done), INT_MAX);
            blocks->places[blocks->count] = at + done * extent;
            blocks->types[blocks->count] = type;
        }
}

static bool add_run(void *context, int64_t first, int64_t end) {
    struct blocks *blocks = context;
    int64_t length = (int64_t)smaller((uint64_t)(end - first), (uint64_t)blocks->bytes_left);
    add_row(blocks, MPI_BYTE, first, length, 1);
    blocks->bytes_left -= length;
    return blocks->bytes_left > 0;
}

/* The whole items, and then the runs of bytes with which the next one begins. */
static bool list_blocks(struct blocks *blocks, const struct datatype *type, int64_t bytes) {
    int64_t whole = bytes / type->shape.size;
    struct piece last = datatype_row(type, whole * type->shape.extent, 1);
    blocks->count = 0;
    blocks->bytes_left = bytes % type->shape.size;
    add_row(blocks, (MPI_Datatype)type->handle, 0, whole, type->shape.extent);
    piece_walk(&last, add_run, blocks);
    return blocks->bytes_left == 0 && blocks->count > 0 && blocks->count <= INT_MAX;
}

/* A type for the first bytes of a buffer, which end inside an item. The caller frees it.
 * MPI_DATATYPE_NULL if `type` has no map, or there is no memory. */
static MPI_Datatype cut_type(const struct datatype *type, int64_t bytes) {
    MPI_Datatype cut = MPI_DATATYPE_NULL;
    struct blocks blocks = {0};
    if (!type->map || !list_blocks(&blocks, type, bytes))
        return cut;
    blocks.lengths = calloc((size_t)blocks.count, sizeof(int));
    blocks.places = calloc((size_t)blocks.count, sizeof(MPI_Aint));
    blocks.types = calloc((size_t)blocks.count, sizeof(MPI_Datatype));
    if (blocks.lengths && blocks.places && blocks.types && list_blocks(&blocks, type, bytes) &&
        library.Type_create_struct((int)blocks.count, blocks.lengths, blocks.places, blocks.types,
                                   &cut) == MPI_SUCCESS)
        library.Type_commit(&cut);
    free(blocks.lengths);
    free(blocks.places);
    free(blocks.types);
    return cut;
}

/* Shortens the result to the target's data, perhaps with a new type. Returns its count: negative if
 * the arguments are wrong, or no such type can be made. */
static int64_t fit_result(int64_t count, MPI_Datatype *type, int64_t target_count,
                          MPI_Datatype target_type) {
    const struct datatype *result = datatype_find(*type).type;
    const struct datatype *source = datatype_find(target_type).type;
    int64_t bytes = 0;
    if (!result || !source || __builtin_mul_overflow(target_count, source->shape.size, &bytes))
        return -1;
    int64_t filled = result->shape.size > 0 ? bytes / result->shape.size : 0;
    if (filled * result->shape.size == bytes)
        return filled <= count ? filled : -1;
    if (bytes < 0 || result->shape.size <= 0 || filled >= count)
        return -1;
    *type = cut_type(result, bytes);
    return *type == MPI_DATATYPE_NULL ? -1 : 1;
}

/* A fetch with MPI_NO_OP moves the same data, and its request waits for that. But MPICH aborts on
 * one whose result is longer than the data. Only a type that cannot be analysed needs a flush. */
int get_in_full(const struct call_context *call, int (*issue)(const struct call_context *call)) {
    const struct operation get = operation_of(call);
    note_workaround(WORKAROUND_GETS, site_of(call));
    MPI_Datatype fitted = get.result.type;
    int64_t filled = fit_result(get.result.count, &fitted, get.target_count, get.target_type);
    if (filled < 0) {
        int error = issue(call);
        return error ? error : library.Win_flush_local(get.target, handle_of(call->window));
    }
    /* The displacement is read from the arguments, where it may have been converted. */
    word arguments[] = {AS_WORDS(NULL, 0, MPI_BYTE, get.result.address, filled, fitted, get.target,
                                 (&WORD_OF(call, target))[1], get.target_count, get.target_type,
                                 MPI_NO_OP, WORD_OF(call, window), WORD_OF(call, request))};
    int error = issue(&(struct call_context){call->id == CALL_Rget ? CALL_Rget_accumulate
                                                                   : CALL_Rget_accumulate_c,
                                             arguments, caller_of(call), .window = call->window});
    if (fitted != get.result.type)
        library.Type_free(&fitted);
    return error;
}
