/* How the hosts of a job compare notes while some rank is stuck: a folder that exists only then.
 *
 * One rank of each host keeps a file of its host's snapshots there, named after the time it came.
 * The one whose name sorts first judges, and speaks to the others through the file `notice`. */
#pragma once

#include "peers/scene.h"

struct notice {
    uint64_t question;
    uint64_t ends_job;
};

/* Makes nothing yet. */
void stuck_folder_choose(const char *parent, const char *job_id, int rank);

/* Brings this host's file up to date. Returns false, and leaves none, if there is no folder. */
bool stuck_folder_submit(const struct scene *host_scene, bool may_create);

/* Takes away this rank's files, and the folder if it is then empty. */
void stuck_folder_leave(void);

struct company {
    bool has_others;
    bool has_elders;
};

struct company stuck_folder_company(void);

void stuck_folder_gather(struct scene *scene);

void stuck_folder_post(struct notice notice);

/* All zeros if there is none. */
struct notice stuck_folder_notice(void);

/* At the end of the job, whoever's files are in it. */
void stuck_folder_remove(void);
