/* Waits and locks in words, for a deadlock and for mere information alike. Not thread-safe. */
#pragma once

#include "checker/deadlock/dependency_status.h"
#include "report/raw_finding.h"

enum { WINDOWS_LISTED = 4 };

/* All zeros is an empty one. It points into the scene. */
struct party_list {
    struct party parties[MAX_PARTIES];
    size_t count;
    bool is_cut; /* some did not fit */
    struct listed_window {
        uint64_t id;
        const struct window_fact *fact;
        bool is_mentioned;
    } windows[WINDOWS_LISTED];
    size_t window_count;
};

/* These two return the party for further changes, even if it does not fit. */
struct party *list_party(struct party_list *list, struct party party);
struct party *list_wait(struct party_list *list, const struct scene *scene,
                        const struct actor *actor, const struct wait_fact *wait);

/* Does nothing if it is listed already. */
void list_hold(struct party_list *list, const struct actor *actor, const struct fact *hold);

/* All of a rank's waits, and then its locks. */
void list_actor(struct party_list *list, const struct scene *scene, const struct actor *actor);

/* Last of all: where the windows that came up were made. */
void list_windows(struct party_list *list);
