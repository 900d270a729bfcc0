/* Every constructor builds the same layout, longs 0, 1, 4 and 5, and must draw the same verdicts.
 */
#include "arguments/common.h"

// run: window=allocate
// run: window=shared

enum { LONG = sizeof(long), SPAN = 6, MOST = 16 };

static const long source[] = {1, 2, 3, 4, 5, 6, 7, 8};
static MPI_Datatype types[MOST];

static int build_with_int_counts(void) {
    MPI_Datatype l = MPI_LONG, *next = types;
    const int twos[] = {2, 2}, places[] = {0, 4}, corner[] = {0, 0};
    const MPI_Aint offsets[] = {0, 4L * LONG};
    const int cyclic = MPI_DISTRIBUTE_CYCLIC, block = MPI_DISTRIBUTE_BLOCK;
    const int whole = MPI_DISTRIBUTE_NONE, any = MPI_DISTRIBUTE_DFLT_DARG;
    MPI_Type_vector(2, 2, 4, l, next++);
    MPI_Type_create_hvector(2, 2, offsets[1], l, next++);
    MPI_Type_indexed(2, twos, places, l, next++);
    MPI_Type_create_hindexed(2, twos, offsets, l, next++);
    MPI_Type_create_indexed_block(2, 2, places, l, next++);
    MPI_Type_create_hindexed_block(2, 2, offsets, l, next++);
    MPI_Type_create_struct(2, twos, offsets, (MPI_Datatype[]){l, l}, next++);
    MPI_Type_contiguous(2, resized(contiguous(2, l), 0, offsets[1]), next++);
    MPI_Type_dup(types[0], next++);
    MPI_Type_create_subarray(2, (int[]){3, 4}, twos, corner, MPI_ORDER_C, l, next++);
    MPI_Type_create_subarray(2, (int[]){4, 3}, twos, corner, MPI_ORDER_FORTRAN, l, next++);
    MPI_Type_create_darray(2, 0, 1, (int[]){7}, &cyclic, twos, twos, MPI_ORDER_C, l, next++);
    MPI_Type_create_darray(2, 0, 2, (int[]){2, 4}, (int[]){whole, block}, (int[]){any, any},
                           (int[]){1, 2}, MPI_ORDER_C, l, next++);
    MPI_Type_create_darray(4, 0, 2, (int[]){4, 3}, (int[]){block, block}, (int[]){any, any}, twos,
                           MPI_ORDER_FORTRAN, l, next++);
    return (int)(next - types);
}

/* Two copies fit into each other's holes if they are two longs apart. */
static void use_legally(int count) {
    MPI_Datatype l = MPI_LONG;
    for (int i = 0; i < count; i++) {
        MPI_Datatype type = committed(types[i]);
        clear_cells();
        begin();
        WORKS(MPI_Put(source, 4, l, peer, CELLS - SPAN, 1, type, win));
        WORKS(MPI_Put(source, 8, l, peer, 0, 2, resized(type, 0, 2L * LONG), win));
        WORKS(MPI_Accumulate(source, 4, l, peer, 8, 1, type, MPI_SUM, win));
        end();
        CHECK(cells[CELLS - 1] == 4 && cells[2] == 5 && cells[4] == 3 && cells[12] == 3);
    }
}

static void misuse(int count) {
    MPI_Datatype l = MPI_LONG;
    begin();
    for (int i = 0; i < count; i++) {
        MPI_Datatype type = committed(types[i]), crowded = resized(type, 0, 3L * LONG);
        REFUSED(MPI_Put(source, 4, l, peer, CELLS - SPAN + 1, 1, type, win));   // site: outside
        RAISES(MPI_ERR_TRUNCATE, MPI_Put(source, 5, l, peer, 0, 1, type, win)); // site: long
        MPI_Put(source, 4, MPI_DOUBLE, peer, 0, 1, type, win);                  // site: doubles
        MPI_Put(source, 8, l, peer, 8, 2, crowded, win);                        // site: crowded
        flush();
    }
    end();
}

SCENARIO(int_counts) {
    use_legally(build_with_int_counts());
}

SCENARIO(int_counts_misused) {
    // run: window=allocate
    // expect: error out-of-bounds at=outside count=28
    // expect: error type-truncation at=long count=28
    // expect: error type-mismatch at=doubles count=28
    // expect: error type-overlap at=crowded count=28
    misuse(build_with_int_counts());
}

/* A rank's share starts at the array's third long, and its extent is the whole array. */
SCENARIO(shares_of_an_array) {
    MPI_Datatype l = MPI_LONG, shares[2];
    MPI_Type_create_subarray(2, (int[]){2, 4}, (int[]){2, 2}, (int[]){0, 2}, MPI_ORDER_C, l,
                             &shares[0]);
    MPI_Type_create_darray(2, 1, 1, (int[]){8}, (int[]){MPI_DISTRIBUTE_CYCLIC}, (int[]){2},
                           (int[]){2}, MPI_ORDER_C, l, &shares[1]);
    begin();
    for (int i = 0; i < 2; i++) {
        MPI_Datatype share = committed(shares[i]);
        WORKS(MPI_Put(source, 8, l, peer, CELLS - 16, 2, share, win));
        // expect: error out-of-bounds count=4
        REFUSED(MPI_Put(source, 8, l, peer, CELLS - 15, 2, share, win));
        WORKS(MPI_Put(source, 6, l, peer, 0, 1, couple(contiguous(2, l), 0, share, 0), win));
        // expect: error type-overlap count=4
        MPI_Put(source, 7, l, peer, 8, 1, couple(contiguous(3, l), 0, share, 0), win);
        flush();
    }
    end();
    CHECK(cells[CELLS - 1] == 8);
}

SCENARIO(fortran_kinds) {
    // run: window=allocate
    MPI_Datatype integer, real, again, complex_number;
    MPI_Type_create_f90_integer(9, &integer);
    MPI_Type_create_f90_real(6, MPI_UNDEFINED, &real);
    MPI_Type_create_f90_real(6, MPI_UNDEFINED, &again);
    MPI_Type_create_f90_complex(6, MPI_UNDEFINED, &complex_number);
    begin();
    WORKS(MPI_Put(source, 2, real, peer, CELLS - 1, 1, contiguous(2, again), win));
    WORKS(MPI_Accumulate(source, 1, integer, peer, 0, 1, integer, MPI_BOR, win));
    WORKS(MPI_Accumulate(source, 1, complex_number, peer, 1, 1, complex_number, MPI_SUM, win));
    MPI_Put(source, 1, integer, peer, 2, 1, real, win);        // expect: error type-mismatch
    MPI_Put(source, 2, real, peer, 3, 1, complex_number, win); // expect: error type-mismatch
    MPI_Put(source, 1, real, peer, 4, 1, MPI_FLOAT, win);      // expect: note type-mismatch
    // expect: error out-of-bounds
    REFUSED(MPI_Put(source, 3, integer, peer, CELLS - 1, 3, integer, win));
    end();
    CHECK(cells[0] == 1);
}

#if MPI_VERSION >= 4
static int build_with_large_counts(void) {
    MPI_Datatype l = MPI_LONG, *next = types, padded;
    const MPI_Count twos[] = {2, 2}, places[] = {0, 4}, corner[] = {0, 0};
    const MPI_Count offsets[] = {0, 4L * LONG};
    const int cyclic = MPI_DISTRIBUTE_CYCLIC, two = 2;
    MPI_Type_vector_c(2, 2, 4, l, next++);
    MPI_Type_create_hvector_c(2, 2, offsets[1], l, next++);
    MPI_Type_indexed_c(2, twos, places, l, next++);
    MPI_Type_create_hindexed_c(2, twos, offsets, l, next++);
    MPI_Type_create_indexed_block_c(2, 2, places, l, next++);
    MPI_Type_create_hindexed_block_c(2, 2, offsets, l, next++);
    MPI_Type_create_struct_c(2, twos, offsets, (MPI_Datatype[]){l, l}, next++);
    MPI_Type_create_resized_c(contiguous(2, l), 0, offsets[1], &padded);
    MPI_Type_contiguous_c(2, padded, next++);
    MPI_Type_create_subarray_c(2, (MPI_Count[]){3, 4}, twos, corner, MPI_ORDER_C, l, next++);
    MPI_Type_create_darray_c(2, 0, 1, (MPI_Count[]){7}, &cyclic, &two, &two, MPI_ORDER_C, l,
                             next++);
    return (int)(next - types);
}
#endif

SCENARIO(large_counts) {
    // run: mpi=mpich
    // run: mpi=mpich window=shared
    // skip: mpich3: it has no large-count calls
    // expect: error out-of-bounds at=outside count=20
    // expect: error type-truncation at=long count=20
    // expect: error type-mismatch at=doubles count=20
    // expect: error type-overlap at=crowded count=20
#if MPI_VERSION >= 4
    const int count = build_with_large_counts();
    use_legally(count);
    misuse(count);

    /* A count that is 1 if it is cut to 32 bits. */
    const MPI_Count vast = ((MPI_Count)1 << 32) + 1;
    begin();
    // expect: error out-of-bounds call=MPI_Put_c
    REFUSED(MPI_Put_c(source, 1, MPI_LONG, peer, 0, vast, MPI_LONG, win));
    end();
#endif
}
