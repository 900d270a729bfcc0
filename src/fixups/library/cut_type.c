#include "fixups/library/cut_type.h"

#include "util/arithmetic.h"

#include <limits.h>
#include <stdlib.h>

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

MPI_Datatype cut_type(const struct datatype *type, int64_t bytes) {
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
