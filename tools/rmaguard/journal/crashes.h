/* The crashes of a run. Those of one job with the same signal and place are one. */
#pragma once

#include "journal/rank_set.h"
#include "report/crash.h"

#include <jansson.h>

struct job;

struct crash_entry {
    struct crash crash; /* of the first rank; its sites and stacks are ours */
    json_t *record;     /* holds its strings */
    const struct job *job;
    struct rank_set ranks;
    struct crash_entry *next;
};

/* Returns what it added to, or NULL if the record makes no sense. */
const struct crash_entry *crashes_add(struct crash_entry **list, const struct job *job, int rank,
                                      json_t *record);

void crashes_free(struct crash_entry *list);
