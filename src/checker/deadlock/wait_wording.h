/* Waits and locks in words, for a deadlock and for mere information alike. Not thread-safe. */
#pragma once

#include "checker/deadlock/dependency_status.h"
#include "report/raw_finding.h"

enum { WINDOWS_LISTED = 4 };

/* All zeros is an empty one. The list points into the snapshots. */
struct location_list {
    struct related_location locations[MAX_LOCATIONS];
    size_t count;
    bool needs_progress; /* a wait is for a target that is outside MPI */
    bool is_cut;         /* some did not fit */
    struct listed_window {
        uint64_t id;
        const struct window_fact *fact;
        bool is_mentioned;
    } windows[WINDOWS_LISTED];
    size_t window_count;
};

/* list_location and list_wait return the location, even if it does not fit. */
struct related_location *list_location(struct location_list *list,
                                       struct related_location location);
struct related_location *list_wait(struct location_list *list,
                                   const struct global_snapshot *snapshots,
                                   const struct rank_state *waiter, const struct wait_fact *wait);

/* Does nothing if the lock is listed already. */
void list_hold(struct location_list *list, const struct rank_state *holder,
               const struct fact *hold);

/* All of a rank's waits and polls, and then its locks. */
void list_rank_state(struct location_list *list, const struct global_snapshot *snapshots,
                     const struct rank_state *waiter);

/* Last of all: where the windows that came up were made. */
void list_windows(struct location_list *list);
