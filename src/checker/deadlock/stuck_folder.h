/* The hosts of a job exchange snapshots through a folder, which exists only during a stall.
 *
 * Each host's leader keeps a file of its host's snapshots there, named after its rank. The leader
 * that has made the file `notice` is the coordinator: it alone reads all the files, and the others
 * only that one. */
#pragma once

#include "checker/deadlock/global_snapshot.h"

/* What the coordinator tells the other leaders. */
struct notice {
    uint64_t round_id;
    uint32_t outcome;
    int32_t reporter;
};

/* All zeros before a wait's first visit. */
struct folder_schedule {
    uint64_t urgent_ns; /* the pauses grow with the time since */
    uint64_t next_ns;
    bool was_idle;
};

struct host_wait {
    uint64_t since_ns;
    int stall_time;
    uint32_t earlier_visits; /* waits that led to the folder, and then ended by themselves */
    bool is_idle;            /* all its ranks, for the stall time */
    bool is_urgent;          /* a confirmation is under way */
};

/* Whether a host may touch the folder now; if so, the visit counts as made. Long waits are common
 * in correct programs, and the file system is everyone's. */
bool folder_visit_is_due(struct folder_schedule *schedule, const struct host_wait *wait,
                         uint64_t now);

/* Sets the path, and makes nothing yet. */
void stuck_folder_choose(const char *parent, const char *job_id, int rank);

/* Brings this host's file up to date. Returns false, and leaves none, if there is no folder. */
bool stuck_folder_submit(const struct global_snapshot *host_snapshots, bool may_create);

/* Takes away this rank's files, and the folder if it is then empty. */
void stuck_folder_leave(void);

/* Makes this rank the coordinator if there is none. Returns whether it is. */
bool stuck_folder_coordinate(void);

/* The functions below touch nothing unless this rank has a file there. */

bool stuck_folder_has_others(void);

void stuck_folder_gather(struct global_snapshot *snapshots, size_t most_hosts);

void stuck_folder_post(struct notice notice);

/* All zeros if there is none. */
struct notice stuck_folder_notice(void);

/* Removes the folder at the end of the job, whoever's files are in it. */
void stuck_folder_remove(void);
