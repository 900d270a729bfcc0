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

/* Takes designated initialisers for the rest of the alarm. */
#define WINDOW_FINDING(window, broken, site, ...)                                                  \
    (&(struct raw_finding){.rule = (broken),                                                       \
                           .call = (site),                                                         \
                           .window_name = (window)->name,                                          \
                           .window_id = (window)->key,                                             \
                           .window_created = (window)->created,                                    \
                           __VA_ARGS__})

#define OPENED_BY(site) .related = {{"epoch", "epoch opened", (site)}}

#define FENCE_EPOCH_OF(window)                                                                     \
    .related = {{"operation", "operation issued", (window)->confirmed},                            \
                {"epoch", "epoch opened", (window)->fenced}}
