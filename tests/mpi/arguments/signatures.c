/* The two sides of a transfer must name the same basic types, and the destination enough. */
#include "arguments/common.h"

// run: window=allocate
// run: window=shared

static const long source[16] = {1, 2, 3, 4};
static long result[16];

/* Each is complete before the next, since all use the same cells. */
#define SEND(n, from, m, to) (MPI_Put(source, n, from, peer, 0, m, to, win), flush())
#define FETCH(n, into, m, from) (MPI_Get(result, n, into, peer, 0, m, from, win), flush())

static MPI_Datatype two_of(MPI_Datatype first, MPI_Datatype second) {
    return couple(first, 0, second, 8);
}

SCENARIO(types_that_differ) {
    begin();
    SEND(1, MPI_INT, 1, MPI_FLOAT);      // expect: error type-mismatch ranks=0,1
    FETCH(1, MPI_LONG, 1, MPI_DOUBLE);   // expect: error type-mismatch call=MPI_Get
    SEND(2, MPI_INT, 1, MPI_LONG);       // expect: error type-mismatch
    SEND(1, MPI_2INT, 2, MPI_FLOAT);     // expect: error type-mismatch
    SEND(1, MPI_FLOAT_INT, 1, MPI_2INT); // expect: error type-mismatch

    MPI_Datatype int_float = two_of(MPI_INT, MPI_FLOAT), float_int = two_of(MPI_FLOAT, MPI_INT);
    SEND(1, int_float, 1, float_int);     // expect: error type-mismatch
    SEND(2, MPI_INT, 1, int_float);       // expect: error type-mismatch
    SEND(1, MPI_FLOAT_INT, 1, int_float); // expect: error type-mismatch
    /* Only the last of eight elements differs. */
    MPI_Datatype odd_end = couple(contiguous(3, int_float), 0, two_of(MPI_INT, MPI_INT), 48);
    SEND(4, int_float, 1, odd_end); // expect: error type-mismatch
    /* Only a side that is all bytes is harmless. */
    MPI_Datatype some_bytes = two_of(contiguous(4, MPI_BYTE), MPI_FLOAT);
    SEND(1, some_bytes, 2, MPI_INT); // expect: error type-mismatch
    end();
}

SCENARIO(types_that_differ_harmlessly) {
    // run: window=allocate
    begin();
    SEND(8, MPI_BYTE, 1, MPI_DOUBLE);                  // expect: note type-mismatch ranks=0,1
    FETCH(1, two_of(MPI_INT, MPI_FLOAT), 8, MPI_BYTE); // expect: note type-mismatch
    SEND(1, MPI_LONG, 1, vector(2, 4, 8, MPI_BYTE));   // expect: note type-mismatch
    SEND(1, MPI_INTEGER, 1, MPI_INT);                  // expect: note type-mismatch
    SEND(1, MPI_DOUBLE, 1, MPI_DOUBLE_PRECISION);      // expect: note type-mismatch
    SEND(2, MPI_LONG, 1, contiguous(2, MPI_INT64_T));  // expect: note type-mismatch
    end();
    CHECK(cells[0] == 1 && cells[1] == 2);
}

SCENARIO(one_signature_in_two_shapes) {
    MPI_Datatype int_float = two_of(MPI_INT, MPI_FLOAT), float_int = two_of(MPI_FLOAT, MPI_INT);
    /* int, 2 x (float, int), float */
    MPI_Datatype shifted = record(3, (int[]){1, 2, 1}, (MPI_Aint[]){0, 8, 64},
                                  (MPI_Datatype[]){MPI_INT, float_int, MPI_FLOAT});
    MPI_Datatype with_no_double = record(3, (int[]){1, 0, 1}, (MPI_Aint[]){0, 8, 16},
                                         (MPI_Datatype[]){MPI_INT, MPI_DOUBLE, MPI_INT});
    begin();
    SEND(3, int_float, 1, shifted);
    SEND(2, MPI_INT, 1, with_no_double);
    SEND(1, couple(MPI_FLOAT, 8, MPI_INT, 0), 1, float_int); /* the map's order, not memory's */
    SEND(2, MPI_2INT, 4, MPI_INT);
    SEND(2, MPI_DOUBLE_INT, 2, two_of(MPI_DOUBLE, MPI_INT));
    FETCH(1, MPI_SHORT_INT, 1, two_of(MPI_SHORT, MPI_INT));
    SEND(8, MPI_PACKED, 1, int_float);
    FETCH(16, MPI_PACKED, 2, MPI_DOUBLE);
    SEND(0, MPI_INT, 0, MPI_DOUBLE);
    MPI_Put(source, 4, MPI_INT, MPI_PROC_NULL, 0, 1, MPI_FLOAT, win);
    SEND(2, contiguous(2, MPI_LONG), 1, vector(2, 2, 4, MPI_LONG));
    end();
    CHECK(cells[0] == 1 && cells[1] == 2 && cells[4] == 3 && cells[5] == 4);
}

#define TRUNCATED(call) RAISES(MPI_ERR_TRUNCATE, call)

SCENARIO(source_longer_than_the_destination) {
    MPI_Datatype l = MPI_LONG;
    MPI_Op op = MPI_SUM;
    MPI_Request r;
    result[0] = 9;
    begin();
    TRUNCATED(MPI_Put(source, 2, l, peer, 0, 1, l, win)); // expect: error type-truncation ranks=0,1
    TRUNCATED(MPI_Get(result, 1, l, peer, 0, 2, l, win)); // expect: error type-truncation
    TRUNCATED(MPI_Rput(source, 2, l, peer, 0, 1, l, win, &r)); // expect: error type-truncation
    TRUNCATED(MPI_Rget(result, 1, l, peer, 0, 2, l, win, &r)); // expect: error type-truncation
    TRUNCATED(MPI_Put(source, 1, l, peer, 0, 0, l, win));      // expect: error type-truncation
    // expect: error type-truncation
    TRUNCATED(MPI_Put(source, 3, l, peer, 0, 1, vector(2, 1, 8, l), win));
    // expect: error type-truncation
    TRUNCATED(MPI_Put(source, 9, MPI_PACKED, peer, 0, 1, l, win));
    // expect: error type-truncation
    TRUNCATED(MPI_Accumulate(source, 2, l, peer, 0, 1, l, op, win));
    // expect: error type-truncation
    TRUNCATED(MPI_Get_accumulate(source, 2, l, result, 2, l, peer, 0, 1, l, op, win));
    // expect: error type-truncation
    TRUNCATED(MPI_Get_accumulate(source, 2, l, result, 1, l, peer, 0, 2, l, op, win));
    // expect: error type-truncation
    TRUNCATED(MPI_Get_accumulate(NULL, 0, l, result, 1, l, peer, 0, 2, l, MPI_NO_OP, win));
    end();
    CHECK(cells_are_clear() && result[0] == 9);
}

/* Only on our window, since both libraries mishandle some longer destinations. */
SCENARIO(destination_longer_than_the_source) {
    // run: window=shared
    MPI_Datatype l = MPI_LONG;
    begin();
    SEND(1, l, 1, two_of(l, MPI_DOUBLE)); /* types count only as far as the source goes */
    FETCH(4, l, 1, l);
    WORKS(MPI_Get_accumulate(source, 1, l, result, 3, l, peer, 0, 1, l, MPI_SUM, win));
    flush();
    WORKS(MPI_Get_accumulate(source, 9, l, result, 1, l, peer, 0, 1, l, MPI_NO_OP, win));
    end();
    CHECK(cells[0] == 2 && cells[1] == 0 && result[0] == 2);
}
