/* Which types and operations go together in the atomic calls. */
#include "arguments/common.h"

// run: window=allocate
// run: window=shared

static _Alignas(16) const long source[8];
static _Alignas(16) long result[8];

#define COMBINE(op, type) (MPI_Accumulate(source, 1, type, peer, 0, 1, type, op, win), flush())
#define FETCH(op, type) (MPI_Fetch_and_op(source, result, type, peer, 0, op, win), flush())
#define SWAP(type) (MPI_Compare_and_swap(source, &source[4], result, type, peer, 0, win), flush())

SCENARIO(mixed_types) {
    MPI_Datatype i = MPI_INT, f = MPI_FLOAT;
    MPI_Op op = MPI_REPLACE;
    begin();
    // expect: error acc-mixed-type ranks=0,1
    MPI_Accumulate(source, 1, i, peer, 0, 1, f, op, win);
    /* Neither is harmless here. */
    // expect: error acc-mixed-type
    MPI_Accumulate(source, 1, MPI_LONG, peer, 1, 1, MPI_INT64_T, op, win);
    MPI_Accumulate(source, 4, MPI_BYTE, peer, 2, 1, i, op, win); // expect: error acc-mixed-type
    MPI_Accumulate(source, 2, i, peer, 3, 1, MPI_2INT, op, win); // expect: error acc-mixed-type
    // expect: error acc-mixed-type
    MPI_Get_accumulate(source, 1, i, result, 1, f, peer, 4, 1, i, op, win);
    end();
}

SCENARIO(struct_of_two_types) {
    // run: halt
    MPI_Datatype mixed = couple(MPI_INT, 0, MPI_FLOAT, 4);
    begin();
    COMBINE(MPI_REPLACE, mixed); // expect: error acc-mixed-type
}

static void keep(void *in, void *inout, int *count, MPI_Datatype *type) {
    (void)in, (void)inout, (void)count, (void)type;
}

SCENARIO(operations_that_rma_does_not_take) {
    MPI_Datatype l = MPI_LONG;
    MPI_Request r;
    MPI_Op own;
    MPI_Op_create(keep, 1, &own);
    begin();
    COMBINE(MPI_OP_NULL, l); // expect: error acc-op-invalid ranks=0,1
    COMBINE(own, l);         // expect: error acc-op-invalid
    COMBINE(MPI_NO_OP, l);   // expect: error acc-op-invalid
    // expect: error acc-op-invalid
    wait_if_issued(MPI_Raccumulate(source, 1, l, peer, 0, 1, l, MPI_NO_OP, win, &r), &r);
    end();
    MPI_Op_free(&own);
    CHECK(cells_are_clear());
}

/* Only on our window, since Open MPI 4.1 crashes. */
SCENARIO(operations_that_no_fetch_takes) {
    // run: window=shared
    MPI_Datatype l = MPI_LONG;
    MPI_Op own;
    MPI_Op_create(keep, 1, &own);
    begin();
    FETCH(MPI_OP_NULL, l); // expect: error acc-op-invalid
    FETCH(own, l);         // expect: error acc-op-invalid
    // expect: error acc-op-invalid
    MPI_Get_accumulate(source, 1, l, result, 1, l, peer, 0, 1, l, own, win);
    end();
    MPI_Op_free(&own);
}

/* Only on our window, since a library may call a function that it does not have. */
SCENARIO(operations_on_the_wrong_type) {
    // run: window=shared
    begin();
    COMBINE(MPI_BAND, MPI_DOUBLE);                // expect: error acc-op-type ranks=0,1
    COMBINE(MPI_LAND, MPI_FLOAT);                 // expect: error acc-op-type
    COMBINE(MPI_LOR, MPI_INTEGER);                // expect: error acc-op-type
    COMBINE(MPI_LXOR, MPI_AINT);                  // expect: error acc-op-type
    COMBINE(MPI_MAX, MPI_C_DOUBLE_COMPLEX);       // expect: error acc-op-type
    COMBINE(MPI_SUM, MPI_BYTE);                   // expect: error acc-op-type
    COMBINE(MPI_SUM, MPI_C_BOOL);                 // expect: error acc-op-type
    COMBINE(MPI_SUM, MPI_WCHAR);                  // expect: error acc-op-type
    COMBINE(MPI_SUM, MPI_2INT);                   // expect: error acc-op-type
    COMBINE(MPI_MAXLOC, MPI_INT);                 // expect: error acc-op-type
    COMBINE(MPI_MINLOC, contiguous(2, MPI_INT));  // expect: error acc-op-type
    COMBINE(MPI_BOR, vector(2, 1, 2, MPI_FLOAT)); // expect: error acc-op-type
    FETCH(MPI_BXOR, MPI_DOUBLE);                  // expect: error acc-op-type
    end();
}

SCENARIO(bits_of_a_double) {
    // run: halt
    begin();
    COMBINE(MPI_BAND, MPI_DOUBLE); // expect: error acc-op-type
}

SCENARIO(characters) {
    // run: window=allocate
    begin();
    COMBINE(MPI_SUM, MPI_CHAR); // expect: warning acc-op-type
    SWAP(MPI_CHAR);             // expect: warning cas-type
    COMBINE(MPI_REPLACE, MPI_CHAR);
    FETCH(MPI_NO_OP, MPI_CHAR);
    end();
}

SCENARIO(fetch_of_a_derived_type) {
    // run: halt
    begin();
    FETCH(MPI_SUM, contiguous(1, MPI_LONG)); // expect: error fop-type
}

SCENARIO(swaps_of_the_wrong_type) {
    // run: window=allocate
    MPI_Datatype copy;
    MPI_Type_dup(MPI_INT, &copy);
    begin();
    SWAP(MPI_FLOAT);              // expect: error cas-type ranks=0,1
    SWAP(contiguous(1, MPI_INT)); // expect: error cas-type
    SWAP(copy);                   // expect: error cas-type
    SWAP(MPI_C_DOUBLE_COMPLEX);   // expect: error cas-type
    end();
}

#define LIST(type, ...) (type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}) / sizeof(type)

static void combine_each(const MPI_Op *ops, size_t op_count, const MPI_Datatype *types,
                         size_t type_count) {
    for (size_t i = 0; i < op_count; i++) {
        for (size_t j = 0; j < type_count; j++) {
            WORKS(MPI_Accumulate(source, 1, types[j], peer, 0, 1, types[j], ops[i], win));
            flush();
        }
    }
}

SCENARIO(pairings_that_the_standard_lists) {
    MPI_Datatype l = MPI_LONG, i = MPI_INT;
    begin();
    combine_each(LIST(MPI_Op, MPI_MAX, MPI_MIN, MPI_SUM, MPI_PROD),
                 LIST(MPI_Datatype, MPI_SIGNED_CHAR, MPI_UNSIGNED_CHAR, MPI_INTEGER, MPI_UINT64_T,
                      MPI_FLOAT, MPI_LONG_DOUBLE, MPI_AINT, MPI_OFFSET, MPI_COUNT));
    combine_each(LIST(MPI_Op, MPI_SUM, MPI_PROD),
                 LIST(MPI_Datatype, MPI_C_FLOAT_COMPLEX, MPI_DOUBLE_COMPLEX));
    combine_each(LIST(MPI_Op, MPI_LAND, MPI_LOR, MPI_LXOR),
                 LIST(MPI_Datatype, MPI_SHORT, MPI_C_BOOL, MPI_LOGICAL));
    combine_each(LIST(MPI_Op, MPI_BAND, MPI_BOR, MPI_BXOR),
                 LIST(MPI_Datatype, MPI_BYTE, MPI_INTEGER, MPI_UNSIGNED, MPI_AINT));
    combine_each(LIST(MPI_Op, MPI_MAXLOC, MPI_MINLOC),
                 LIST(MPI_Datatype, MPI_2INT, MPI_DOUBLE_INT, MPI_2REAL, contiguous(2, MPI_2INT)));
    combine_each(LIST(MPI_Op, MPI_REPLACE), LIST(MPI_Datatype, MPI_WCHAR, MPI_BYTE, MPI_2INT));

    FETCH(MPI_SUM, MPI_DOUBLE);
    FETCH(MPI_MAXLOC, MPI_2INT);
    SWAP(MPI_INT);
    SWAP(MPI_BYTE);
    SWAP(MPI_C_BOOL);
    SWAP(MPI_UNSIGNED_SHORT);
    WORKS(MPI_Accumulate(source, 1, couple(i, 0, i, 8), peer, 0, 1, vector(2, 1, 3, i), MPI_SUM,
                         win));
    WORKS(MPI_Get_accumulate(source, 0, MPI_DOUBLE, result, 1, l, peer, 4, 1, l, MPI_NO_OP, win));
    end();
    CHECK(cells_are_clear());
}

/* Not on Open MPI's window, where a swap of 8 bytes crashes. */
SCENARIO(wide_swaps) {
    // run: window=shared
    begin();
    SWAP(MPI_AINT);
    SWAP(MPI_COUNT);
    SWAP(MPI_DOUBLE); // expect: error cas-type
    SWAP(MPI_2INT);   // expect: error cas-type
    end();
}
