#include "journal/crashes.h"

#include "allocate.h"
#include "journal/fields.h"

#include <string.h>

static bool are_equal(const char *a, const char *b) {
    return a && b ? strcmp(a, b) == 0 : a == b;
}

/* Where the C library's code faults, its caller tells one crash from another. */
static bool is_same_crash(const struct crash *a, const struct crash *b) {
    enum { FRAMES_COMPARED = 4 };
    const struct site *first = a->sites;
    const struct site *second = b->sites;
    bool is_same = are_equal(a->signal, b->signal) && a->rules == b->rules &&
                   a->is_fatal == b->is_fatal && first->depth == second->depth;
    for (size_t i = 0; is_same && i < first->depth && i < FRAMES_COMPARED; i++)
        is_same = are_equal(first->stack[i].module, second->stack[i].module) &&
                  first->stack[i].offset == second->stack[i].offset;
    return is_same;
}

const struct crash_entry *crashes_add(struct crash_entry **list, const struct job *job, int rank,
                                      json_t *record) {
    const json_t *sites = json_object_get(record, "sites");
    struct crash crash = {
        .signal = text_field(record, "signal", NULL),
        .is_fatal = json_is_true(json_object_get(record, "fatal")),
        .location = (enum crash_location)choice(json_object_get(record, "in"), crash_location_names,
                                                CRASH_LOCATIONS, IN_UNKNOWN_CODE),
        .component = text_field(record, "component", NULL),
        .call = text_field(record, "call", NULL),
        .rules = (enum prior_record)choice(json_object_get(record, "rules"), prior_record_names,
                                           PRIOR_RECORDS, RULES_UNCHECKED),
        .message = text_field(record, "message", ""),
        .hint = text_field(record, "hint", ""),
        .site_count = json_array_size(sites)};
    if (!crash.signal || crash.site_count == 0)
        return NULL;
    crash.has_address = hex_field(record, "address", &crash.address);
    crash.sites = read_sites(sites, rank);
    while (*list && !((*list)->job == job && is_same_crash(&(*list)->crash, &crash)))
        list = &(*list)->next;
    if (*list) {
        free_site_list(crash.sites, crash.site_count);
    } else {
        *list = allocate(1, sizeof **list);
        **list = (struct crash_entry){crash, json_incref(record), .job = job};
    }
    rank_set_add(&(*list)->ranks, rank);
    return *list;
}

void crashes_free(struct crash_entry *list) {
    for (struct crash_entry *next = NULL; list; list = next) {
        next = list->next;
        free_site_list(list->crash.sites, list->crash.site_count);
        rank_set_free(&list->ranks);
        json_decref(list->record);
        free(list);
    }
}
