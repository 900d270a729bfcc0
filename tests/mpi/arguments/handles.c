/* Datatype handles that are null, freed or not committed, and ones that only seem so. */
#include "arguments/common.h"

// run: window=allocate
// run: window=shared

static const long source[] = {1, 2, 3, 4};
static long result[4];

SCENARIO(null_or_uncommitted) {
    MPI_Datatype l = MPI_LONG, null = MPI_DATATYPE_NULL, raw, outer;
    MPI_Type_vector(2, 1, 2, l, &raw);
    MPI_Type_contiguous(1, vector(2, 1, 2, l), &outer);
    begin();
    // expect: error type-invalid ranks=0,1
    RAISES(MPI_ERR_TYPE, MPI_Put(source, 1, null, peer, 0, 1, l, win));
    // expect: error type-invalid
    RAISES(MPI_ERR_TYPE, MPI_Get(result, 1, l, peer, 0, 1, null, win));
    RAISES(MPI_ERR_TYPE, MPI_Put(source, 1, raw, peer, 0, 2, l, win)); // expect: error type-invalid
    // expect: error type-invalid
    RAISES(MPI_ERR_TYPE, MPI_Accumulate(source, 2, l, peer, 0, 1, raw, MPI_SUM, win));
    /* A committed part does not commit the whole. */
    // expect: error type-invalid
    RAISES(MPI_ERR_TYPE, MPI_Get(result, 1, outer, peer, 0, 2, l, win));
    /* What was found out about the handle does not outlast its commit. */
    WORKS(MPI_Put(source, 1, committed(raw), peer, 0, 2, l, win));
    end();
    CHECK(cells[0] == 1 && cells[1] == 3 && cells[2] == 0);
}

/* MPICH takes the copy for committed. */
SCENARIO(uncommitted_duplicate) {
    // run: halt mpi=openmpi
    MPI_Datatype l = MPI_LONG, raw, copy;
    MPI_Type_vector(2, 1, 2, l, &raw);
    MPI_Type_dup(raw, &copy);
    begin();
    MPI_Get(result, 1, copy, peer, 0, 2, l, win); // expect: error type-invalid
}

static void free_a_copy_of(MPI_Datatype handle) {
    MPI_Type_free(&handle);
}

SCENARIO(freed) {
    MPI_Datatype l = MPI_LONG, used = vector(2, 1, 2, l), unused = vector(2, 1, 3, l);
    MPI_Datatype part = contiguous(2, l), whole = contiguous(1, part);
    begin();
    WORKS(MPI_Get(result, 2, l, peer, 0, 1, used, win));
    flush();
    free_a_copy_of(used);
    free_a_copy_of(unused);
    free_a_copy_of(part);
    // expect: error type-invalid ranks=0,1
    RAISES(MPI_ERR_TYPE, MPI_Put(source, 2, l, peer, 0, 1, used, win));
    // expect: error type-invalid
    RAISES(MPI_ERR_TYPE, MPI_Put(source, 1, unused, peer, 0, 2, l, win));
    // expect: error type-invalid
    RAISES(MPI_ERR_TYPE,
           MPI_Get_accumulate(source, 2, l, result, 1, used, peer, 0, 2, l, MPI_SUM, win));
    /* The library keeps a part alive for the whole, but the program's handle is gone. */
    WORKS(MPI_Get(result, 2, l, peer, 0, 1, whole, win));
    // expect: error type-invalid
    RAISES(MPI_ERR_TYPE, MPI_Put(source, 2, l, peer, 0, 1, part, win));
    end();
    CHECK(cells_are_clear());
}

static MPI_Datatype only_part_of(MPI_Datatype whole) {
    int count = 0;
    MPI_Aint none = 0;
    MPI_Datatype part;
    MPI_Type_get_contents(whole, 1, 0, 1, &count, &none, &part);
    return part;
}

static void add_two(MPI_Datatype type) {
    WORKS(MPI_Accumulate(source, 2, MPI_LONG, peer, 0, 1, type, MPI_SUM, win));
}

SCENARIO(handles_that_are_alive) {
    MPI_Datatype l = MPI_LONG, type = vector(2, 1, 2, l), copy, raw;
    begin();
    add_two(type);
    MPI_Type_free(&type); /* while the operation is pending */

    type = vector(2, 1, 2, l);
    MPI_Type_dup(type, &copy);
    add_two(copy);
    MPI_Type_free(&type);
    add_two(copy);

    /* MPICH gives out the original handle again, with one more reference. */
    type = vector(2, 1, 2, l);
    MPI_Datatype whole = contiguous(1, type);
    free_a_copy_of(only_part_of(whole));
    add_two(type);
    MPI_Type_free(&type);
    add_two(whole);
    add_two(committed(only_part_of(whole)));

    MPI_Type_vector(2, 1, 2, l, &raw);
    add_two(contiguous(1, raw));

    MPI_Type_dup(l, &copy);
    WORKS(MPI_Put(source, 1, copy, peer, 1, 1, copy, win));
    end();
    CHECK(cells[0] == 7 && cells[1] == 1 && cells[2] == 14);
}

/* What was known of the earlier type would make this one too long, and of the wrong kind. */
SCENARIO(reused_handle) {
    // run: window=allocate
    // skip: address: it keeps a freed handle from being used again
    int reused = 0;
    begin();
    for (int i = 0; i < 20; i++) {
        MPI_Datatype earlier = vector(2, 1, 40, MPI_DOUBLE);
        WORKS(MPI_Get(result, 2, MPI_DOUBLE, peer, 0, 1, earlier, win));
        flush();
        free_a_copy_of(earlier);
        MPI_Datatype later = vector(2, 1, 2, MPI_LONG);
        reused += later == earlier;
        WORKS(MPI_Put(source, 2, MPI_LONG, peer, CELLS - 3, 1, later, win));
        flush();
        MPI_Type_free(&later);
    }
    end();
    CHECK(reused > 0 && cells[CELLS - 1] == 2);
}
