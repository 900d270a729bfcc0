#include "profile/profile.h"

#include "journal/fields.h"
#include "report/frame_names.h"
#include "util/arithmetic.h"
#include "util/hash.h"

#include <limits.h>

#define ARRAY_OF(type) (&(const UT_icd){.sz = sizeof(type)})

/* So that no sum of a damaged journal's numbers overflows. */
#define LARGEST_NUMBER (LLONG_MAX >> 4)

static void free_advice(void *element) {
    const struct advice *advice = element;
    free(advice->message);
    free(advice->hint);
}

bool profile_add_rank(struct profile **profile, int rank, int job_size, const char *library,
                      const json_t *record) {
    if (!*profile) {
        *profile = allocate(1, sizeof **profile);
        (*profile)->library = copy_of(library ? library : "");
        utarray_init(&(*profile)->traffic, ARRAY_OF(struct traffic));
        utarray_init(&(*profile)->advice, (&(UT_icd){sizeof(struct advice), .dtor = free_advice}));
    }
    (*profile)->ranks++;
    (*profile)->job_size = job_size > (*profile)->job_size ? job_size : (*profile)->job_size;
    (*profile)->run_ns += (uint64_t)number_field(record, "ns", LARGEST_NUMBER, 0);
    const json_t *list = json_object_get(record, "traffic");
    for (size_t i = 0; i < json_array_size(list); i++) {
        struct traffic traffic = {.origin = rank};
        json_int_t bytes = 0;
        if (json_unpack(json_array_get(list, i), "[iI]", &traffic.target, &bytes) != 0 ||
            traffic.target < 0 || traffic.target >= job_size || bytes < 0)
            return false;
        traffic.bytes = (uint64_t)bytes;
        utarray_push_back(&(*profile)->traffic, &traffic);
    }
    return true;
}

static struct profile_row *find_row(struct profile_row *table, uint64_t fingerprint) {
    struct profile_row *row = NULL;
    HASH_FIND(hh, table, &fingerprint, sizeof fingerprint, row);
    return row;
}

static struct profile_row *add_row(struct profile_row **table, uint64_t fingerprint) {
    struct profile_row *row = allocate(1, sizeof *row);
    row->fingerprint = fingerprint;
    utarray_init(&row->times, ARRAY_OF(struct rank_time));
    utarray_init(&row->causes, ARRAY_OF(struct profile_cause));
    HASH_ADD(hh, *table, fingerprint, sizeof row->fingerprint, row);
    return row;
}

bool profile_has_row(const struct profile *profile, uint64_t fingerprint) {
    return profile && find_row(profile->rows, fingerprint);
}

/* A cause is timed by a coarser clock than its call may be, and is cut to fit. */
static void read_causes(struct profile_row *row, const json_t *list, uint64_t ns) {
    uint64_t sum = 0;
    for (size_t i = 0; i < json_array_size(list); i++)
        sum += (uint64_t)number_field(json_array_get(list, i), "ns", LARGEST_NUMBER, 0);
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *object = json_array_get(list, i);
        const int kind = choice(json_object_get(object, "kind"), wait_cause_names, WAIT_CAUSES, -1);
        const double own = (double)number_field(object, "ns", LARGEST_NUMBER, 0);
        struct profile_cause cause = {
            (enum wait_cause)kind, (int)number_field(object, "rank", INT_MAX, -1),
            .ns = (uint64_t)(sum > ns ? own * (double)ns / (double)sum : own)};
        if (kind >= 0 && hex_field(object, "fingerprint", &cause.fingerprint))
            utarray_push_back(&row->causes, &cause);
    }
}

static struct profile_row *first_creation(struct profile_row *row) {
    while (row->same_windows)
        row = row->same_windows;
    return row;
}

static void join_creations(struct profile *profile, struct profile_row *row, uint64_t id) {
    struct first_window *known = NULL;
    HASH_FIND(hh, profile->first_windows, &id, sizeof id, known);
    if (!known) {
        known = allocate(1, sizeof *known);
        *known = (struct first_window){.id = id, row};
        HASH_ADD(hh, profile->first_windows, id, sizeof id, known);
    }
    if (first_creation(row) != first_creation(known->creation))
        first_creation(row)->same_windows = first_creation(known->creation);
}

bool profile_add_row(struct profile *profile, const char *job, int rank, json_t *record) {
    uint64_t fingerprint = 0;
    uint64_t window = 0;
    if (!profile || !hex_field(record, "fingerprint", &fingerprint) ||
        !hex_field(record, "window", &window))
        return false;
    struct profile_row *row = find_row(profile->rows, fingerprint);
    if (!row) {
        const json_t *sites = json_object_get(record, "sites");
        if (json_array_size(sites) != 1 || !text_field(json_array_get(sites, 0), "call", NULL))
            return false;
        row = add_row(&profile->rows, fingerprint);
        row->window_fingerprint = window;
        row->record = json_incref(record);
        row->site = read_sites(sites, rank);
        row->name = text_field(record, "name", "");
        row->ranks = (int)number_field(record, "ranks", INT_MAX, 0);
        row->is_served = json_is_true(json_object_get(record, "served"));
        row->could_be_served = json_is_true(json_object_get(record, "servable"));
    }
    uint64_t first_window = 0;
    if (hex_field(record, "first", &first_window) && first_window)
        join_creations(profile, row, hash_text(first_window, job));
    const struct rank_time time = {rank, (uint64_t)number_field(record, "ns", LARGEST_NUMBER, 0)};
    row->ns += time.ns;
    utarray_push_back(&row->times, &time);
    for (enum profile_count count = 0; count < PROFILE_COUNTS; count++)
        row->counts[count] +=
            (uint64_t)number_field(record, profile_count_names[count], LARGEST_NUMBER, 0);
    read_causes(row, json_object_get(record, "causes"), time.ns);
    return true;
}

const struct frame *profile_caller_of(const struct site *site) {
    return site->depth > 1 ? &site->stack[1] : NULL;
}

static uint64_t hash_frame(uint64_t hash, const struct frame *frame) {
    if (!frame)
        return hash;
    return frame->file
               ? hash_mix(hash_text(hash, frame->file), frame->line)
               : hash_mix(hash_text(hash, frame->module ? frame->module : ""), frame->offset);
}

/* The report's row that `shown` belongs to. */
static struct profile_row *row_like(struct profile_row **table, const struct profile_row *shown,
                                    bool keeps_stacks) {
    const struct site *site = shown->site;
    uint64_t key =
        hash_frame(hash_frame(hash_text(0, site->call), &site->place), profile_caller_of(site));
    for (size_t i = 2; keeps_stacks && i < site->depth; i++)
        key = hash_frame(key, &site->stack[i]);
    struct profile_row *row = find_row(*table, key);
    if (!row) {
        row = add_row(table, key);
        row->site = shown->site;
        row->name = shown->name;
        row->ranks = shown->ranks;
        row->is_served = shown->is_served;
    }
    return row;
}

static void add_to(struct profile_row *sum, const struct profile_row *part) {
    sum->ns += part->ns;
    for (enum profile_count count = 0; count < PROFILE_COUNTS; count++)
        sum->counts[count] += part->counts[count];
    utarray_concat(&sum->times, &part->times);
    utarray_concat(&sum->causes, &part->causes);
}

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static int by_rank(const void *a, const void *b) {
    return COMPARE(((const struct rank_time *)a)->rank, ((const struct rank_time *)b)->rank);
}

static int by_time(const void *a, const void *b) {
    const int order = COMPARE(((const struct rank_time *)a)->ns, ((const struct rank_time *)b)->ns);
    return order ? order : by_rank(a, b);
}

static int by_culprit(const void *first, const void *second) {
    const struct profile_cause *a = first;
    const struct profile_cause *b = second;
    if (a->kind != b->kind || a->rank != b->rank)
        return a->kind != b->kind ? COMPARE(a->kind, b->kind) : COMPARE(a->rank, b->rank);
    return COMPARE(a->call ? a->call->fingerprint : 0, b->call ? b->call->fingerprint : 0);
}

static int by_longest_wait(const void *a, const void *b) {
    const int order =
        COMPARE(((const struct profile_cause *)b)->ns, ((const struct profile_cause *)a)->ns);
    return order ? order : by_culprit(a, b);
}

/* Adds up the times of the elements that `order` finds equal, and then sorts them by `rank`. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `type` is a type */
#define MERGE(type, array, order, rank)                                                            \
    if (utarray_len(array) > 0) {                                                                  \
        utarray_sort(array, order);                                                                \
        type *first = (type *)(void *)(array)->d;                                                  \
        type *last = first;                                                                        \
        for (const type *each = first + 1; each < first + utarray_len(array); each++)              \
            if (order(last, each) == 0)                                                            \
                last->ns += each->ns;                                                              \
            else                                                                                   \
                *++last = *each;                                                                   \
        (array)->i = (unsigned)(last - first) + 1;                                                 \
        utarray_sort(array, rank);                                                                 \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

static int by_cost(const struct profile_row *a, const struct profile_row *b) {
    return a->ns != b->ns ? COMPARE(b->ns, a->ns) : COMPARE(a->fingerprint, b->fingerprint);
}

static void conclude(struct profile_row **table, const struct profile *profile) {
    FOR_EACH_ROW (row, *table) {
        FOR_EACH_IN (struct profile_cause, cause, &row->causes) {
            const struct profile_row *call = find_row(profile->rows, cause->fingerprint);
            cause->call = call ? call->shown_site : NULL;
        }
        MERGE(struct rank_time, &row->times, by_rank, by_time)
        MERGE(struct profile_cause, &row->causes, by_culprit, by_longest_wait)
    }
    HASH_SORT(*table, by_cost);
}

void profile_present(struct profile *profile, const char *wrappers, bool keeps_stacks) {
    FOR_EACH_ROW (row, profile->rows)
        site_skip_wrappers(row->site, wrappers);
    FOR_EACH_ROW (row, profile->rows) {
        struct profile_row *creation = find_row(profile->rows, row->window_fingerprint);
        profile->rma_ns += row->ns;
        add_to(row->shown_site = row_like(&profile->sites, row, keeps_stacks), row);
        if (!creation)
            continue;
        row->shown_window = row_like(&profile->windows, first_creation(creation), keeps_stacks);
        add_to(row->shown_window, row);
        if (creation == row)
            row->shown_window->windows +=
                (double)row->counts[COUNT_CALLS] / (double)larger((uint64_t)row->ranks, 1);
        row->ranks = creation->ranks;
        row->is_served = creation->is_served;
        row->could_be_served = creation->could_be_served;
    }
    conclude(&profile->sites, profile);
    conclude(&profile->windows, profile);
}

uint64_t row_window_count(const struct profile_row *row) {
    return row->windows < (double)LARGEST_NUMBER ? ((uint64_t)(2 * row->windows) + 1) / 2 : 0;
}

uint64_t row_waiting_ns(const struct profile_row *row, enum wait_cause kind) {
    uint64_t ns = 0;
    FOR_EACH_IN (const struct profile_cause, cause, &row->causes)
        ns += cause->kind == kind ? cause->ns : 0;
    return ns;
}

static void free_rows(struct profile_row *table) {
    struct profile_row *next = table;
    HASH_CLEAR(hh, table);
    for (struct profile_row *row = next; row; row = next) {
        next = row->hh.next;
        if (row->record)
            free_site_list(row->site, 1);
        json_decref(row->record);
        utarray_done(&row->times);
        utarray_done(&row->causes);
        free(row);
    }
}

void profile_free(struct profile *profile) {
    if (!profile)
        return;
    free_rows(profile->rows);
    free_rows(profile->sites);
    free_rows(profile->windows);
    struct first_window *next = profile->first_windows;
    HASH_CLEAR(hh, profile->first_windows);
    for (struct first_window *each = next; each; each = next) {
        next = each->hh.next;
        free(each);
    }
    utarray_done(&profile->traffic);
    utarray_done(&profile->advice);
    free(profile->library);
    free(profile);
}
