/* Random legal epochs, and what they leave behind when carried out one operation at a time.
 * Every rank draws the whole plan from the same seed. */
#pragma once

#include "shared/model/elements.h"
#include "shared/model/layouts.h"
#include "support/operations.h"
#include "support/scenario.h"

enum { MAX_SEGMENT = 3000, MAX_OPERATIONS = 24 };

enum call { PUT, GET, ACCUMULATE, GET_ACCUMULATE, FETCH_AND_OP, COMPARE_AND_SWAP };

struct segment {
    int size, unit;
    unsigned char bytes[MAX_SEGMENT];
};

/* The address to give MPI is &bytes[REACH]. */
struct buffer {
    struct layout layout;
    unsigned char bytes[2 * REACH];
};

struct operation {
    enum call call;
    int origin, target, displacement;
    const struct element *element;
    MPI_Datatype base; /* the element's type, or for a put or get a struct of several */
    enum op op;
    bool with_request, with_large_counts, from_bottom;
    bool after_flush; /* it touches what an earlier one of the same origin did */
    struct layout remote;
    struct buffer source, result;
    unsigned char compare[MAX_ELEMENT];
    unsigned char wanted_result[2 * REACH];
};

struct plan {
    enum epoch epoch;
    bool with_assertions, with_several_locks;
    bool reaches[MAX_RANKS][MAX_RANKS]; /* by origin, then target */
    int count;
    struct operation operations[MAX_OPERATIONS];
};

/* Whether an operation may be part of a plan. */
typedef bool operation_filter(const struct operation *operation);

void draw_segments(struct segment segments[MAX_RANKS]);
/* Leaves in `segments` what the plan will. The caller releases each operation's types. */
void draw_plan(struct plan *plan, struct segment segments[MAX_RANKS], operation_filter *admits);
void release_types(const struct operation *operation);
