/* Waits and locks in words, for a deadlock and for mere information alike. */
#pragma once

#include "checker/standing.h"
#include "report/alarm.h"

/* All zeros is an empty one. What does not fit is dropped. */
struct party_list {
    struct party parties[MAX_PARTIES];
    size_t count;
};

void list_wait(struct party_list *list, const char *role, const struct scene *scene,
               const struct actor *actor, const struct wait_fact *wait);

/* Does nothing if it is listed already. */
void list_hold(struct party_list *list, const struct fact *hold);

/* All of a rank's waits, and then its locks. */
void list_actor(struct party_list *list, const char *role, const struct scene *scene,
                const struct actor *actor);
