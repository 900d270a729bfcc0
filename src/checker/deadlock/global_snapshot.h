/* The snapshots that one rank has gathered, indexed for questions. */
#pragma once

#include "checker/deadlock/snapshot.h"

struct actor {
    struct snapshot *snapshot; /* NULL if the rank is not waiting, or is out of sight */
    const struct fact **facts; /* sorted by key, so its waits come first */
    size_t fact_count;
    bool is_stuck;
};

struct scene {
    int ranks;
    struct actor *actors;
};

bool scene_init(struct scene *scene, int ranks);
void scene_destroy(struct scene *scene);

/* Copies it, unless that rank has one already. */
void scene_add(struct scene *scene, const struct snapshot *snapshot);

/* NULL unless the rank has a snapshot. */
static inline const struct actor *scene_actor(const struct scene *scene, int rank) {
    return rank >= 0 && rank < scene->ranks && scene->actors[rank].snapshot ? &scene->actors[rank]
                                                                            : NULL;
}

/* The place of the first fact whose key is not less than this one. */
size_t actor_seek(const struct actor *actor, enum fact_kind kind, uint64_t subject, int peer);

/* The fact's body, or NULL. */
const void *actor_find(const struct actor *actor, enum fact_kind kind, uint64_t subject, int peer);

/* NULL past the last. */
static inline const struct wait_fact *actor_wait(const struct actor *actor, size_t index) {
    return index < actor->fact_count && actor->facts[index]->kind == FACT_WAIT
               ? fact_body(actor->facts[index])
               : NULL;
}

#define FOR_EACH_WAIT(wait, actor)                                                                 \
    for (size_t wait##_index = 0; actor_wait(actor, wait##_index); wait##_index++)                 \
        for (const struct wait_fact *(wait) = actor_wait(actor, wait##_index); (wait);             \
             (wait) = NULL)
