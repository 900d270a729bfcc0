/* Derived datatypes from every constructor. Each has at least one element. */
#include "shared/model/layouts.h"
#include "shared/model/random.h"

enum { MAX_BLOCKS = 3 };

/* Arguments for any constructor. Blocks come in any order, and may lie below zero or be empty. */
struct shape {
    MPI_Datatype inner;
    MPI_Aint lb, extent; /* of `inner` */
    int blocks, length, stride;
    MPI_Aint byte_stride;
    int lengths[MAX_BLOCKS], starts[MAX_BLOCKS];
    MPI_Aint byte_starts[MAX_BLOCKS];
    int sizes[2], subsizes[2], corner[2], order;
};

static struct shape draw_shape(MPI_Datatype inner) {
    struct shape shape = {.inner = inner};
    MPI_Type_get_extent(inner, &shape.lb, &shape.extent);
    shape.blocks = between(1, MAX_BLOCKS);
    shape.length = between(1, 3);
    int direction = one_in(4) ? -1 : 1;
    const int gap = between(0, 2), byte_gap = between(0, 9);
#ifdef OPEN_MPI /* Open MPI takes a stride of -1 byte for none. */
    if (shape.length * shape.extent == 1 && (gap == 0 || byte_gap == 0))
        direction = 1;
#endif
    shape.stride = direction * (shape.length + gap);
    shape.byte_stride = direction * (shape.length * shape.extent + byte_gap);
    const int first = between(-2, 1), turn = between(0, MAX_BLOCKS - 1);
    for (int i = 0; i < shape.blocks; i++) {
        const int slot = first + (i + turn) % shape.blocks;
        shape.lengths[i] = between(i == 0, shape.length);
        shape.starts[i] = slot * shape.stride;
        shape.byte_starts[i] = slot * shape.byte_stride;
    }
    for (int i = 0; i < 2; i++) {
        shape.sizes[i] = between(2, 4);
        shape.subsizes[i] = between(1, shape.sizes[i]);
        shape.corner[i] = between(0, shape.sizes[i] - shape.subsizes[i]);
    }
    shape.order = one_in(2) ? MPI_ORDER_C : MPI_ORDER_FORTRAN;
    return shape;
}

/* One block is a duplicate, so that the members are not all one type. */
static void make_struct(const struct shape *s, MPI_Datatype *made) {
    MPI_Datatype members[MAX_BLOCKS] = {s->inner, s->inner, s->inner};
    MPI_Type_dup(s->inner, &members[1]);
    MPI_Type_create_struct(s->blocks, s->lengths, s->byte_starts, members, made);
    MPI_Type_free(&members[1]);
}

static void make_darray(const struct shape *s, MPI_Datatype *made) {
    const int sizes[2] = {s->sizes[0], s->sizes[1] + 2}, grid[2] = {2, 2};
    const int ways[2] = {MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC};
    const int lengths[2] = {MPI_DISTRIBUTE_DFLT_DARG, s->length};
    MPI_Type_create_darray(4, between(0, 3), 2, sizes, ways, lengths, grid, s->order, s->inner,
                           made);
}

static MPI_Datatype construct(const struct shape *s) {
    MPI_Datatype made = MPI_DATATYPE_NULL;
/* MPICH 3 and Intel MPI misplace some darrays. */
#if (defined(MPICH_NUMVERSION) && MPI_VERSION < 4) || defined(I_MPI_NUMVERSION)
    enum { LAST = 10 };
#else
    enum { LAST = 11 };
#endif
    switch (between(0, LAST)) {
    case 0:
        MPI_Type_dup(s->inner, &made);
        break;
    case 1:
        MPI_Type_contiguous(s->length, s->inner, &made);
        break;
    case 2:
        MPI_Type_vector(s->blocks, s->length, s->stride, s->inner, &made);
        break;
    case 3:
        MPI_Type_create_hvector(s->blocks, s->length, s->byte_stride, s->inner, &made);
        break;
    case 4:
        MPI_Type_indexed(s->blocks, s->lengths, s->starts, s->inner, &made);
        break;
    case 5:
        MPI_Type_create_hindexed(s->blocks, s->lengths, s->byte_starts, s->inner, &made);
        break;
    case 6:
        MPI_Type_create_indexed_block(s->blocks, s->length, s->starts, s->inner, &made);
        break;
    case 7:
        MPI_Type_create_hindexed_block(s->blocks, s->length, s->byte_starts, s->inner, &made);
        break;
    case 8:
        MPI_Type_create_subarray(2, s->sizes, s->subsizes, s->corner, s->order, s->inner, &made);
        break;
    case 9:
        MPI_Type_create_resized(s->inner, s->lb - s->blocks, s->extent + between(0, 9), &made);
        break;
    case 10:
        make_struct(s, &made);
        break;
    default:
        make_darray(s, &made);
    }
    return made;
}

#if MPI_VERSION >= 4
static void widen(const int *narrow, MPI_Count *wide, int count) {
    for (int i = 0; i < count; i++)
        wide[i] = narrow[i];
}

static MPI_Datatype construct_large(const struct shape *s) {
    const MPI_Datatype members[MAX_BLOCKS] = {s->inner, s->inner, s->inner};
    MPI_Count lengths[MAX_BLOCKS], starts[MAX_BLOCKS], byte_starts[MAX_BLOCKS];
    MPI_Count sizes[2], subsizes[2], corner[2];
    MPI_Datatype made = MPI_DATATYPE_NULL;
    widen(s->lengths, lengths, MAX_BLOCKS);
    widen(s->starts, starts, MAX_BLOCKS);
    widen(s->sizes, sizes, 2);
    widen(s->subsizes, subsizes, 2);
    widen(s->corner, corner, 2);
    for (int i = 0; i < MAX_BLOCKS; i++)
        byte_starts[i] = s->byte_starts[i];
    switch (between(0, 9)) {
    case 0:
        MPI_Type_contiguous_c(s->length, s->inner, &made);
        break;
    case 1:
        MPI_Type_vector_c(s->blocks, s->length, s->stride, s->inner, &made);
        break;
    case 2:
        MPI_Type_create_hvector_c(s->blocks, s->length, s->byte_stride, s->inner, &made);
        break;
    case 3:
        MPI_Type_indexed_c(s->blocks, lengths, starts, s->inner, &made);
        break;
    case 4:
        MPI_Type_create_hindexed_c(s->blocks, lengths, byte_starts, s->inner, &made);
        break;
    case 5:
        MPI_Type_create_indexed_block_c(s->blocks, s->length, starts, s->inner, &made);
        break;
    case 6:
        MPI_Type_create_hindexed_block_c(s->blocks, s->length, byte_starts, s->inner, &made);
        break;
    case 7:
        MPI_Type_create_subarray_c(2, sizes, subsizes, corner, s->order, s->inner, &made);
        break;
    case 8:
        MPI_Type_create_resized_c(s->inner, s->lb - s->blocks, s->extent + s->length, &made);
        break;
    default:
        MPI_Type_create_struct_c(s->blocks, lengths, byte_starts, members, &made);
    }
    return made;
}
#else
static MPI_Datatype construct_large(const struct shape *s) {
    return construct(s);
}
#endif

MPI_Datatype random_type(MPI_Datatype base, int depth) {
    MPI_Datatype type = base;
    const bool large = one_in(4);
    for (int levels = between(0, depth); levels > 0; levels--) {
        const struct shape shape = draw_shape(type);
        type = (large ? construct_large : construct)(&shape);
        release_type(shape.inner, base);
    }
    if (type != base)
        MPI_Type_commit(&type);
    return type;
}

void release_type(MPI_Datatype type, MPI_Datatype base) {
    if (type != base)
        MPI_Type_free(&type);
}
