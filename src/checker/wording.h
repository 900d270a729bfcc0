/* What the rules' reports have in common. */
#pragma once

#include "report/raw_finding.h"
#include "state/operands.h"
#include "state/window.h"

/* A piece of a message. It lives to the end of the expression that made it. */
struct phrase {
    char text[96];
};

/* "rank 3" or "MPI_PROC_NULL". */
struct phrase name_target(int64_t target);

/* "rank 3" or "all ranks". */
struct phrase name_locked(int target);

struct phrase name_group(const struct group_epoch *epoch);

const char *name_role(enum role role);

#define OPENED_BY(site) .related = {{"epoch", "epoch opened", (site)}}

#define FENCE_EPOCH_OF(window)                                                                     \
    .related = {{"operation", "operation issued", (window)->confirmed},                            \
                {"epoch", "epoch opened", (window)->fenced}}
