/* Datatypes that are huge, deep or many. */
#include "arguments/common.h"

#include <sys/mman.h>
#include <sys/resource.h>

// run: window=allocate
// run: window=shared

enum { BILLION = 1000000000, MANY = 3 << 20, FEW = 100000 };

static const long source[] = {1, 2, 3, 4};

static long peak_kilobytes(void) {
    struct rusage usage;
    CHECK(getrusage(RUSAGE_SELF, &usage) == 0);
    return usage.ru_maxrss;
}

/* Both calls are refused, so only a walk over the elements could take time or memory. */
SCENARIO(a_billion_elements) {
    // run: window=allocate
    MPI_Datatype c = MPI_CHAR, spread = vector(BILLION, 1, 2, c);
    char *buffer = mmap(NULL, 2L * BILLION, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(buffer != MAP_FAILED);
    begin();
    const long before = peak_kilobytes();
    const double start = MPI_Wtime();
    for (int i = 0; i < 100; i++) {
        // expect: error out-of-bounds count=200
        REFUSED(MPI_Put(buffer, BILLION, c, peer, 0, 1, spread, win));
        // expect: error type-truncation count=200
        RAISES(MPI_ERR_TRUNCATE, MPI_Put(buffer, 1, spread, peer, 0, 8, c, win));
    }
    CHECK(MPI_Wtime() - start < 20 && peak_kilobytes() - before < 200000);
    end();
}

SCENARIO(a_billion_elements_in_one_place) {
    // run: halt
    MPI_Datatype heap = vector(BILLION, 1, 0, MPI_LONG);
    begin();
    MPI_Put(source, 1, heap, peer, 0, 1, heap, win); // expect: error type-overlap
}

/* The handle is the same again and again, while what fits changes each time. */
SCENARIO(short_lived_types) {
    begin();
    for (int i = 0; i < 10000; i++) {
        const int stride = 1 + i % (CELLS - 1);
        MPI_Datatype type = vector(2, 1, stride, MPI_LONG);
        WORKS(MPI_Put(source, 2, MPI_LONG, peer, CELLS - 1 - stride, 1, type, win));
        if (i % 100 == 0)
            // expect: error out-of-bounds count=200
            REFUSED(MPI_Put(source, 2, MPI_LONG, peer, CELLS - stride, 1, type, win));
        MPI_Type_free(&type);
        flush();
    }
    end();
    CHECK(cells[CELLS - 1] == 2);
}

/* Longs 0 and 2. */
static MPI_Datatype nested(int levels) {
    MPI_Datatype type = vector(2, 1, 2, MPI_LONG);
    for (int level = 1; level < levels; level++) {
        MPI_Datatype inner = type;
        MPI_Type_contiguous(1, inner, &type);
        MPI_Type_free(&inner);
    }
    return committed(type);
}

SCENARIO(deep_nesting) {
    // run: window=allocate
    // skip: mpich3: it overruns its stack on a datatype that is nested 20 deep
    MPI_Datatype l = MPI_LONG, deep = nested(1024);
    begin();
    WORKS(MPI_Put(source, 2, l, peer, 0, 1, deep, win));
    MPI_Put(source, 2, MPI_DOUBLE, peer, 4, 1, deep, win);         // expect: error type-mismatch
    REFUSED(MPI_Put(source, 2, l, peer, CELLS - 2, 1, deep, win)); // expect: error out-of-bounds
    end();
    CHECK(cells[2] == 2);
}

SCENARIO(nesting_past_the_limit) {
    // run: window=allocate incomplete
    // run: window=shared incomplete
    // skip: mpich3: it overruns its stack on a datatype that is nested 20 deep
    // skip: intel2021: it overruns a buffer on a datatype that is nested 100 deep
    MPI_Datatype l = MPI_LONG, deeper = nested(1025), abyss = nested(2000);
    begin();
    WORKS(MPI_Put(source, 2, l, peer, 8, 1, deeper, win)); // expect: note type-unchecked
    WORKS(MPI_Put(source, 2, l, peer, 9, 1, deeper, win)); /* the note comes once */
    WORKS(MPI_Put(source, 1, abyss, peer, 12, 2, l, win)); // expect: note type-unchecked
    WORKS(MPI_Accumulate(source, 2, l, peer, 4, 1, deeper, MPI_SUM, win));
    end();
    CHECK(cells[6] == 2 && cells[10] == 2 && cells[13] == 3);
}

SCENARIO(bounds_of_an_unchecked_type) {
    // run: window=allocate halt
    // run: window=shared halt
    // skip: mpich3: it overruns its stack on a datatype that is nested 20 deep
    MPI_Datatype deep = nested(1025);
    begin();
    // expect: note type-unchecked
    // expect: error out-of-bounds
    MPI_Put(source, 2, MPI_LONG, peer, CELLS - 2, 1, deep, win);
}

/* Single bytes, two or three apart in no fixed rhythm. */
static MPI_Datatype scattered(int count) {
    static int places[MANY];
    for (int i = 0, place = 0; i < count; i++)
        places[i] = place += 2 + __builtin_parity((unsigned)i);
    MPI_Datatype type;
    MPI_Type_create_indexed_block(count, 1, places, MPI_CHAR, &type);
    return committed(type);
}

SCENARIO(blocks_that_follow_no_stride) {
    // run: window=allocate
    static char bytes[3 * MANY];
    MPI_Datatype few = scattered(FEW), many = scattered(MANY);
    remake_window(bytes, MANY, 1, MPI_INFO_NULL);
    char *own = (char *)cells;
    own[0] = 0;
    bytes[2] = 7;
    begin();
    if (rank == 0) {
        WORKS(MPI_Put(bytes, FEW, MPI_CHAR, peer, 0, 1, few, win));
        flush();
        WORKS(MPI_Put(bytes, 1, many, peer, 0, MANY, MPI_CHAR, win));
        // expect: error out-of-bounds
        REFUSED(MPI_Put(bytes, MANY, MPI_CHAR, peer, 0, 1, many, win));
    }
    end();
    CHECK(own[0] == (rank == 1 ? 7 : 0));
}

/* Even bytes among odd ones, at two strides. */
SCENARIO(runs_that_strides_do_not_settle) {
    // run: window=allocate
    enum { RUNS = 600000, SIZE = 6 * RUNS };
    static char bytes[SIZE];
    MPI_Datatype c = MPI_CHAR, woven = couple(vector(RUNS, 1, 4, c), 0, vector(RUNS, 1, 6, c), 1);
    remake_window(bytes, SIZE, 1, MPI_INFO_NULL);
    begin();
    if (rank == 0) {
        WORKS(MPI_Get(bytes, 1, woven, peer, 0, 2 * RUNS, c, win));
        flush();
        // expect: error type-overlap message="2000004"
        WORKS(MPI_Get(bytes, 1, couple(woven, 0, c, 2000004), peer, 0, 2 * RUNS + 1, c, win));
        flush();
        // expect: error out-of-bounds
        REFUSED(MPI_Put(bytes, 2 * RUNS, c, peer, 16, 1, woven, win));
    }
    end();
}
