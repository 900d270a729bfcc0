/* Phrases and raw findings that the messages of several rules share. */
#pragma once

#include "report/raw_finding.h"
#include "state/operands.h"
#include "state/window.h"

/* A piece of a message, which lives to the end of the expression that made it. */
struct phrase {
    char text[96];
};

/* "rank 3" or "MPI_PROC_NULL". */
struct phrase name_target(int64_t target);

/* "rank 3" or "all ranks". */
struct phrase name_locked(int target);

struct phrase name_group(const struct group_epoch *epoch);

/* The hint for a displacement or a size from Fortran whose lower half alone would do, being at most
 * `highest`. NULL for any other. */
const char *hint_of_default_integer(struct callsite call, int64_t value, int64_t highest);

/* As WINDOW_FINDING, for a call that has no window and for an operation. */
#define CALL_FINDING(broken, site, ...)                                                            \
    (&(struct raw_finding){.rule = (broken), .call = (site), __VA_ARGS__})
#define OPERATION_FINDING(operands, broken, ...)                                                   \
    WINDOW_FINDING((operands)->window, broken, (operands)->call, __VA_ARGS__)

#define OPENED_BY(site) .related = {{"epoch", "epoch opened", (site)}}
