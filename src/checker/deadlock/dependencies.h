/* Works out what a stalled call is waiting for. Needs activities_lock and the sync states' lock. */
#pragma once

#include "checker/deadlock/snapshot.h"
#include "checker/matching/sync_state.h"
#include "state/activity.h"

/* More than there are requests on record. Any beyond count as one that we cannot follow. */
enum { MAX_DEPENDENCIES = 8192 };

struct dependency_list {
    enum wait_mode mode;
    uint32_t count;
    bool has_unseen;
    struct wait_dependency dependencies[MAX_DEPENDENCIES];
};

/* How this MPI's request handles are stored. */
struct request_format {
    size_t size;
    uintptr_t null;
};

void dependencies_of_call(struct dependency_list *list, const struct activity *activity,
                          const struct request_format *requests);

void dependencies_of_poll(struct dependency_list *list, const struct activity *activity);
