/* A layout that is written may not name a byte twice, however closely its parts interleave. */
#include "arguments/common.h"

// run: window=allocate
// run: window=shared

static long source[CELLS], result[CELLS];

/* Puts `n` longs into `count` of `type`. */
#define SEND(n, count, type) (MPI_Put(source, n, MPI_LONG, peer, 0, count, type, win), flush())

static MPI_Datatype longs_at(int count, const int *places) {
    MPI_Datatype type;
    MPI_Type_create_indexed_block(count, 1, places, MPI_LONG, &type);
    return committed(type);
}

/* Columns of a matrix that is `width` wide, each one cell after the last. */
static MPI_Datatype column(int height, int width) {
    return resized(vector(height, 1, width, MPI_LONG), 0, sizeof(long));
}

SCENARIO(a_byte_named_twice) {
    MPI_Datatype l = MPI_LONG, twice = longs_at(2, (int[]){0, 0});
    begin();
    SEND(2, 1, twice);                               // expect: error type-overlap ranks=0,1
    SEND(4, 1, vector(2, 2, 1, l));                  // expect: error type-overlap
    SEND(5, 1, longs_at(5, (int[]){7, 2, 9, 0, 7})); // expect: error type-overlap
    SEND(2, 1, couple(l, 0, l, 7));                  // expect: error type-overlap
    SEND(2, 2, resized(l, 0, 0));                    // expect: error type-overlap
    SEND(2, 2, resized(l, 0, 7));                    // expect: error type-overlap
    SEND(15, 5, column(3, 4));                       // expect: error type-overlap
    SEND(15, 1, contiguous(5, column(3, 4)));        // expect: error type-overlap
    /* Cells 0, 5, 10 and 1, 4, 7, 10. */
    SEND(7, 1, couple(vector(3, 1, 5, l), 0, vector(4, 1, 3, l), 8)); // expect: error type-overlap

    /* One type, whose verdict depends on the count. */
    MPI_Datatype columns = column(2, 3);
    for (int i = 0; i < 4; i++)
        SEND(6 + 2 * (i % 2), 3 + i % 2, columns); // expect: error type-overlap count=4

    MPI_Get(result, 1, twice, peer, 0, 2, l, win); // expect: error type-overlap call=MPI_Get
    MPI_Accumulate(source, 2, l, peer, 2, 1, twice, MPI_SUM, win); // expect: error type-overlap
    // expect: error type-overlap
    MPI_Get_accumulate(source, 2, l, result + 2, 1, twice, peer, 4, 2, l, MPI_SUM, win);
    // expect: error type-overlap
    MPI_Get_accumulate(source, 2, l, result + 4, 2, l, peer, 6, 1, twice, MPI_SUM, win);
    end();
}

SCENARIO(layouts_that_interleave) {
    MPI_Datatype l = MPI_LONG, twice = longs_at(2, (int[]){0, 0});
    for (int i = 0; i < CELLS; i++)
        source[i] = i;
    begin();
    SEND(4, 1, vector(2, 2, 2, l));
    SEND(5, 1, longs_at(5, (int[]){7, 2, 9, 0, 8}));
    SEND(1, 1, resized(l, 0, 0));
    SEND(6, 1, couple(vector(3, 1, 5, l), 0, vector(3, 1, 3, l), 8));
    SEND(8, 1, couple(vector(4, 1, 2, l), 0, vector(4, 1, 2, l), 8));
    SEND(9, 3, resized(longs_at(3, (int[]){0, 4, 11}), 0, sizeof(long)));
    SEND(2, 1, record(3, (int[]){1, 0, 1}, (MPI_Aint[]){0, 0, 8}, (MPI_Datatype[]){l, l, l}));

    /* A layout that is only read may repeat itself. */
    WORKS(MPI_Put(source, 1, twice, peer, 20, 2, l, win));
    WORKS(MPI_Get(result, 2, l, peer, 22, 1, twice, win));
    WORKS(MPI_Accumulate(source, 1, twice, peer, 24, 2, l, MPI_SUM, win));
    WORKS(MPI_Put(source, 0, l, peer, 26, 0, twice, win));

    SEND(12, 4, column(3, 4));
    end();
    for (int i = 0; i < 12; i++)
        CHECK(cells[i] == i % 4 * 3 + i / 4);
}
