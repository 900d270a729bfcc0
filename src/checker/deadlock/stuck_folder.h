/* How the hosts of a job compare notes while some rank is stuck: a folder that exists only then.
 *
 * One rank of each host keeps a file of its host's snapshots there, named after its rank. The
 * one that has made the file `notice` judges: it alone reads all the files, and the others only
 * that. */
#pragma once

#include "checker/deadlock/global_snapshot.h"

struct notice {
    uint64_t round;
    uint32_t fate;
    int32_t reporter;
};

/* Makes nothing yet. */
void stuck_folder_choose(const char *parent, const char *job_id, int rank);

/* Brings this host's file up to date. Returns false, and leaves none, if there is no folder. */
bool stuck_folder_submit(const struct global_snapshot *host_snapshots, bool may_create);

/* Takes away this rank's files, and the folder if it is then empty. */
void stuck_folder_leave(void);

/* Whether this rank judges, as it now does if no other did. */
bool stuck_folder_claim(void);

/* The rest touch nothing unless this rank has a file there. */

bool stuck_folder_has_others(void);

void stuck_folder_gather(struct global_snapshot *global, size_t most_hosts);

void stuck_folder_post(struct notice notice);

/* All zeros if there is none. */
struct notice stuck_folder_notice(void);

/* At the end of the job, whoever's files are in it. */
void stuck_folder_remove(void);
