#include "checker/profile/tables.h"

#include "report/symbols/portable.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { GROUPS_PER_PLACE = 8, ROWS_WITH_STACKS = 200 };

_Atomic(struct thread_profile *) thread_profiles;

static pthread_mutex_t groups_mutex = PTHREAD_MUTEX_INITIALIZER;

struct thread_profile *thread_profile_enrol(void) {
    struct thread_profile *thread = recent_calls_are_mixed ? NULL : calloc(1, sizeof *thread);
    if (!thread)
        return NULL;
    thread->next = thread_profiles;
    while (!atomic_compare_exchange_weak(&thread_profiles, &thread->next, thread))
        continue;
    return own_recent_calls()->profile = thread;
}

struct place *place_find(struct thread_profile *thread, struct row_key key) {
    struct place *place = NULL;
    HASH_FIND(hh, thread->places, &key, sizeof key, place);
    if (!place && (place = calloc(1, sizeof *place))) {
        place->key = key;
        HASH_ADD(hh, thread->places, key, sizeof key, place);
    }
    return place;
}

static uint64_t fingerprint_of(const void *site, enum call call) {
    const void *places[MAX_STACK];
    uint64_t hash = call;
    for (size_t count = site_places(site, places); count-- > 0;) {
        const struct portable_site place =
            portable_site_of((struct callsite){.address = places[count]}, 0);
        hash = hash_mix(hash_mix(hash, place.module), place.offset);
    }
    return hash;
}

static const void *with_one_caller(const void *site) {
    const void *places[MAX_STACK];
    return site_places(site, places) > 2 ? stack_of(places, 2) : site;
}

struct window_group *window_group_at(const void *site, enum call call) {
    static struct window_group *groups;
    struct window_group *group = NULL;
    int of_place = 0;
    pthread_mutex_lock(&groups_mutex);
    HASH_FIND_PTR(groups, &site, group);
    for (const struct window_group *each = groups; each && !group; each = each->hh.next)
        of_place += site_place(each->site) == site_place(site);
    if (of_place >= GROUPS_PER_PLACE) {
        site = with_one_caller(site);
        HASH_FIND_PTR(groups, &site, group);
    }
    if (!group && (group = calloc(1, sizeof *group))) {
        *group = (struct window_group){site, fingerprint_of(site, call), .name = ""};
        HASH_ADD_PTR(groups, site, group);
    }
    pthread_mutex_unlock(&groups_mutex);
    return group;
}

void window_group_name(struct window_group *group, const char *name) {
    pthread_mutex_lock(&groups_mutex);
    if (!*group->name)
        snprintf(group->name, sizeof group->name, "%.63s", name);
    pthread_mutex_unlock(&groups_mutex);
}

static struct row *row_at(struct thread_profile *thread, struct row_key key) {
    struct row *row = NULL;
    HASH_FIND(hh, thread->rows, &key, sizeof key, row);
    if (!row && (row = calloc(1, sizeof *row))) {
        row->key = key;
        HASH_ADD(hh, thread->rows, key, sizeof key, row);
    }
    return row;
}

uint64_t row_fingerprint(struct row *row) {
    const struct row_key *key = &row->key;
    if (!row->fingerprint)
        row->fingerprint = key->address == key->group->site
                               ? key->group->fingerprint
                               : hash_mix(fingerprint_of(key->address, (enum call)key->call),
                                          key->group->fingerprint);
    return row->fingerprint;
}

void place_choose_row(struct thread_profile *thread, struct place *place, const void *site) {
    if (place->row && place->row->key.address == site)
        return;
    struct row *row = row_at(thread, (struct row_key){site, place->key.group, place->key.call});
    place->row = row ? row : place->row;
}

void place_settle(struct place *place, uint64_t ns) {
    place->calls += place->counts.of[COUNT_CALLS];
    place->ns += ns;
    place->row->ns += ns;
    for (enum profile_count count = 0; count < PROFILE_COUNTS; count++)
        place->row->counts.of[count] += place->counts.of[count];
    place->counts = (struct counts){{0}};
}

/* When the list is full, a new cause takes the place of a smaller one. */
void row_add_cause(struct row *row, struct cause cause) {
    if (!row->causes && !(row->causes = calloc(MOST_CAUSES, sizeof *row->causes)))
        return;
    struct cause *smallest = row->causes;
    for (struct cause *each = row->causes; each < row->causes + MOST_CAUSES; each++) {
        if (each->kind == cause.kind && each->rank == cause.rank && each->row == cause.row) {
            each->ns += cause.ns;
            return;
        }
        smallest = each->ns < smallest->ns ? each : smallest;
    }
    if (smallest->ns <= cause.ns)
        *smallest = cause;
}

static int by_time(const struct row *a, const struct row *b) {
    return (a->ns < b->ns) - (a->ns > b->ns);
}

static void move_row(struct row *to, struct row *from) {
    to->ns += from->ns;
    for (enum profile_count count = 0; count < PROFILE_COUNTS; count++)
        to->counts.of[count] += from->counts.of[count];
    for (int i = 0; from->causes && i < MOST_CAUSES && from->causes[i].ns; i++)
        row_add_cause(to, from->causes[i]);
    from->is_merged = true;
}

/* A row that has a fingerprint already may be another rank's cause. */
void thread_profile_conclude(struct thread_profile *thread) {
    for (struct place *place = thread->places; place; place = place->hh.next)
        if (place->row)
            place_settle(place, 0);
    HASH_SORT(thread->rows, by_time);
    size_t count = 0;
    for (struct row *row = thread->rows; row; row = row->hh.next) {
        if (++count <= ROWS_WITH_STACKS || row->fingerprint ||
            row->key.address == row->key.group->site)
            continue;
        struct row *shorter = row_at(thread, (struct row_key){with_one_caller(row->key.address),
                                                              row->key.group, row->key.call});
        if (shorter && shorter != row)
            move_row(shorter, row);
    }
}
