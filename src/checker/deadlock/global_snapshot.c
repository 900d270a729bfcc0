#include "checker/deadlock/global_snapshot.h"

#include <stdlib.h>
#include <string.h>

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

bool scene_init(struct scene *scene, int ranks) {
    scene->actors = calloc((size_t)ranks, sizeof *scene->actors);
    scene->ranks = scene->actors ? ranks : 0;
    return scene->actors != NULL;
}

void scene_destroy(struct scene *scene) {
    for (int rank = 0; rank < scene->ranks; rank++) {
        free(scene->actors[rank].snapshot);
        free(scene->actors[rank].facts);
    }
    free(scene->actors);
    *scene = (struct scene){0};
}

static int compare_keys(const struct fact *a, const struct fact *b) {
    int order = ORDER(a->kind, b->kind);
    order = order ? order : ORDER(a->subject, b->subject);
    return order ? order : ORDER(a->peer, b->peer);
}

static int by_key(const void *a, const void *b) {
    return compare_keys(*(const struct fact *const *)a, *(const struct fact *const *)b);
}

void scene_add(struct scene *scene, const struct snapshot *snapshot) {
    if (snapshot->rank < 0 || snapshot->rank >= scene->ranks || scene_actor(scene, snapshot->rank))
        return;
    size_t count = 0;
    for (const struct fact *fact = NULL; (fact = snapshot_next(snapshot, fact));)
        count++;
    struct actor actor = {.snapshot = malloc(snapshot->size),
                          .facts = calloc(count + 1, sizeof(struct fact *))};
    if (!actor.snapshot || !actor.facts) {
        free(actor.snapshot);
        free(actor.facts);
        return;
    }
    memcpy(actor.snapshot, snapshot, snapshot->size);
    for (const struct fact *fact = NULL; (fact = snapshot_next(actor.snapshot, fact));)
        actor.facts[actor.fact_count++] = fact;
    qsort(actor.facts, count, sizeof(struct fact *), by_key);
    scene->actors[snapshot->rank] = actor;
}

size_t actor_seek(const struct actor *actor, enum fact_kind kind, uint64_t subject, int peer) {
    struct fact key = {.subject = subject, .peer = peer, .kind = (uint16_t)kind};
    size_t low = 0;
    for (size_t high = actor->fact_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (compare_keys(actor->facts[middle], &key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const void *actor_find(const struct actor *actor, enum fact_kind kind, uint64_t subject, int peer) {
    size_t place = actor_seek(actor, kind, subject, peer);
    const struct fact *fact = place < actor->fact_count ? actor->facts[place] : NULL;
    return fact && fact->kind == kind && fact->subject == subject && fact->peer == peer
               ? fact_body(fact)
               : NULL;
}
