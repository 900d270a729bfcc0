#include "journal/results.h"

#include "journal/fields.h"
#include "json_build.h"
#include "util/arithmetic.h"

#include <limits.h>

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

struct job *results_job(struct results *results, const char *id) {
    struct job *job = NULL;
    HASH_FIND_STR(results->jobs, id, job);
    if (job)
        return job;
    job = allocate(1, sizeof *job);
    job->id = copy_of(id);
    HASH_ADD_STR(results->jobs, id, job);
    return job;
}

bool job_misses(const struct job *job, const char *program, int size, int rank) {
    return job && job->size == size && strcmp(job->program, program) == 0 &&
           !rank_set_has(&job->journals, rank);
}

void job_add_gap(struct job *job, int rank, enum coverage coverage, const char *reason) {
    if (coverage > job->coverage)
        job->coverage = coverage;
    for (int i = 0; i < GAPS_KEPT; i++) {
        struct gap *gap = &job->gaps[i];
        if (!gap->reason)
            gap->reason = copy_of(reason);
        if (strcmp(gap->reason, reason) == 0) {
            rank_set_add(&gap->ranks, rank);
            return;
        }
    }
}

void results_add_child(struct results *results, struct job *job) {
    results->children_heard++;
    results->spawned_jobs += !job->is_spawned;
    job->is_spawned = true;
}

static void free_sites(const struct finding *finding) {
    free_site_list(finding->sites, finding->site_count);
}

static struct entry *find_entry(const struct results *results, uint64_t fingerprint) {
    struct entry *entry = NULL;
    HASH_FIND(hh, results->entries, &fingerprint, sizeof fingerprint, entry);
    return entry;
}

static void raise_count(struct entry *entry, uint64_t count) {
    if (count <= entry->last_journal_count)
        return;
    entry->count += count - entry->last_journal_count;
    if (entry->count > LLONG_MAX) /* what JSON readers can hold */
        entry->count = LLONG_MAX;
    entry->last_journal_count = count;
}

/* Severity comes before rank, so that an error is never shown in the words of a note. */
static bool shows_better(const struct entry *entry, const struct finding *finding, int rank) {
    if (!entry->record)
        return true;
    if (finding->suppressed != entry->finding.suppressed)
        return !finding->suppressed;
    if (finding->severity != entry->finding.severity)
        return finding->severity > entry->finding.severity;
    return rank < entry->rank;
}

bool results_would_show(const struct results *results, const struct finding *finding, int rank) {
    const struct entry *entry = find_entry(results, finding->fingerprint);
    return !entry || shows_better(entry, finding, rank);
}

/* Returns whether the record names any. */
static bool add_ranks(struct entry *entry, const json_t *record) {
    const json_t *ranks = json_object_get(record, "ranks");
    bool has_any = false;
    for (size_t i = 0; i < json_array_size(ranks); i++) {
        const json_t *item = json_array_get(ranks, i);
        json_int_t rank = json_is_integer(item) ? json_integer_value(item) : -1;
        if (rank >= 0 && rank < INT_MAX) {
            rank_set_add(&entry->ranks, (int)rank);
            has_any = true;
        }
    }
    return has_any;
}

/* Makes the array on first use. The caller keeps its own reference to the value. */
static void add_to(json_t **array, json_t *value) {
    if (!*array)
        *array = checked(json_array());
    json_push(*array, json_incref(value));
}

enum { MOST_NAMES = 256 };

static bool is_listed(const json_t *array, const json_t *value) {
    for (size_t i = 0; i < json_array_size(array); i++)
        if (json_equal(json_array_get(array, i), value))
            return true;
    return false;
}

/* Past a limit, names count as unknown. */
static void add_window(struct entry *entry, json_t *name) {
    json_t *kept = name ? json_incref(name) : checked(json_string(""));
    size_t count = json_array_size(entry->windows);
    if (!is_listed(entry->windows, kept) && count <= MOST_NAMES)
        add_to(&entry->windows, json_is_string(kept) && count < MOST_NAMES ? kept : json_null());
    json_decref(kept);
}

static void add_test(struct entry *entry, json_t *name) {
    if (json_is_string(name) && json_array_size(entry->tests) < MOST_NAMES &&
        !is_listed(entry->tests, name))
        add_to(&entry->tests, name);
}

void results_add_finding(struct results *results, const struct job *job, int rank,
                         const struct finding *finding, json_t *record) {
    struct entry *entry = find_entry(results, finding->fingerprint);
    if (!entry) {
        entry = allocate(1, sizeof *entry);
        entry->fingerprint = finding->fingerprint;
        entry->finding.repaired = true;
        HASH_ADD(hh, results->entries, fingerprint, sizeof entry->fingerprint, entry);
    }
    bool always_repaired = entry->finding.repaired && finding->repaired;
    if (shows_better(entry, finding, rank)) {
        free_sites(&entry->finding);
        json_decref(entry->record);
        entry->finding = *finding;
        if (finding->bytes) {
            entry->bytes = *finding->bytes;
            entry->finding.bytes = &entry->bytes;
        }
        entry->record = json_incref(record);
        entry->job = job;
        entry->rank = rank;
    } else {
        free_sites(finding);
    }
    entry->finding.repaired = always_repaired;
    if (entry->last_journal != results->journals) {
        entry->last_journal = results->journals;
        entry->last_journal_count = 0;
    }
    raise_count(entry, 1);
    add_window(entry, json_object_get(record, "window"));
    add_test(entry, json_object_get(record, "test"));
    if (!add_ranks(entry, record))
        rank_set_add(&entry->ranks, rank);
}

bool results_add_blame(struct results *results, uint64_t fingerprint, const json_t *record) {
    struct entry *entry = find_entry(results, fingerprint);
    return entry && add_ranks(entry, record);
}

bool results_add_window(struct results *results, uint64_t fingerprint, json_t *record) {
    struct entry *entry = find_entry(results, fingerprint);
    if (entry)
        add_window(entry, json_object_get(record, "window"));
    return entry;
}

bool results_add_test(struct results *results, uint64_t fingerprint, json_t *record) {
    struct entry *entry = find_entry(results, fingerprint);
    if (entry)
        add_test(entry, json_object_get(record, "test"));
    return entry;
}

bool results_want_epochs(const struct results *results, uint64_t fingerprint) {
    enum { RANKS_DRAWN = 8 };
    const struct entry *entry = find_entry(results, fingerprint);
    return !entry || json_array_size(entry->epochs) < RANKS_DRAWN;
}

bool results_add_epochs(struct results *results, uint64_t fingerprint, json_t *record) {
    struct entry *entry = find_entry(results, fingerprint);
    if (entry && results_want_epochs(results, fingerprint))
        add_to(&entry->epochs, record);
    return entry;
}

void job_add_last_epochs(struct job *job, json_t *record) {
    enum { RANKS_KEPT = 1024 };
    if (json_array_size(job->last_epochs) < RANKS_KEPT)
        add_to(&job->last_epochs, record);
}

void results_add_wait(struct results *results, struct wait wait) {
    struct wait *kept = allocate(1, sizeof *kept);
    *kept = wait;
    json_incref(wait.record);
    *(results->last_wait ? &results->last_wait->next : &results->waits) = kept;
    results->last_wait = kept;
}

bool results_add_count(struct results *results, uint64_t fingerprint, uint64_t count) {
    struct entry *entry = find_entry(results, fingerprint);
    if (!entry || entry->last_journal != results->journals)
        return false;
    raise_count(entry, count);
    return true;
}

void results_fold(struct results *results, struct entry *entry, struct entry *other) {
    entry->count = smaller(entry->count + other->count, LLONG_MAX);
    for (size_t i = 0; i < other->ranks.count; i++)
        rank_set_add(&entry->ranks, other->ranks.ranks[i]);
    for (size_t i = 0; i < json_array_size(other->windows); i++)
        add_window(entry, json_array_get(other->windows, i));
    for (size_t i = 0; i < json_array_size(other->tests); i++)
        add_test(entry, json_array_get(other->tests, i));
    HASH_DEL(results->entries, other);
    other->folded = entry->folded;
    entry->folded = other;
    entry->finding.folded++;
}

static int compare_jobs(const struct job *a, const struct job *b) {
    return strcmp(a->id, b->id);
}

static int compare_names(const char *a, const char *b) {
    return a && b ? strcmp(a, b) : ORDER(!a, !b);
}

static int compare_frames(const struct frame *a, const struct frame *b) {
    int order = compare_names(a->file, b->file);
    order = order ? order : ORDER(a->line, b->line);
    order = order ? order : compare_names(a->module, b->module);
    return order || a->line ? order : ORDER(a->offset, b->offset);
}

static int compare_sites(const struct site *a, const struct site *b) {
    int order = compare_frames(&a->place, &b->place);
    for (size_t i = 1; !order && i < a->depth && i < b->depth; i++)
        order = compare_frames(&a->stack[i], &b->stack[i]);
    return order;
}

static int compare_places(const struct finding *a, const struct finding *b) {
    if (a->site_count == 0 || b->site_count == 0)
        return ORDER(!a->site_count, !b->site_count);
    int order = compare_sites(&a->sites[0], &b->sites[0]);
    order = order ? order : strcmp(a->rule, b->rule);
    order = order ? order : ORDER(finding_sides(a), finding_sides(b));
    return order || finding_sides(a) < 2 ? order : compare_sites(&a->sites[1], &b->sites[1]);
}

static int compare_entries(const struct entry *a, const struct entry *b) {
    int order = ORDER(b->finding.severity, a->finding.severity);
    order = order ? order : compare_places(&a->finding, &b->finding);
    order = order ? order : strcmp(a->finding.rule, b->finding.rule);
    return order ? order : ORDER(a->fingerprint, b->fingerprint);
}

void results_sort(struct results *results) {
    HASH_SORT(results->jobs, compare_jobs);
    HASH_SORT(results->entries, compare_entries);
}

static void free_jobs(struct job *jobs) {
    struct job *next = jobs;
    HASH_CLEAR(hh, jobs);
    for (struct job *job = next; job; job = next) {
        next = job->hh.next;
        for (int i = 0; i < GAPS_KEPT; i++) {
            free(job->gaps[i].reason);
            rank_set_free(&job->gaps[i].ranks);
        }
        rank_set_free(&job->journals);
        json_decref(job->last_epochs);
        free(job->id);
        free(job->program);
        free(job->mpi);
        free(job);
    }
}

static void free_entry(struct entry *entry) {
    free_sites(&entry->finding);
    json_decref(entry->record);
    json_decref(entry->windows);
    json_decref(entry->tests);
    json_decref(entry->epochs);
    rank_set_free(&entry->ranks);
    free(entry->tests_text);
    free(entry->label);
    free(entry);
}

static void free_entries(struct entry *entries) {
    struct entry *next = entries;
    HASH_CLEAR(hh, entries);
    for (struct entry *entry = next; entry; entry = next) {
        next = entry->hh.next;
        for (struct entry *folded = NULL; entry; entry = folded) {
            folded = entry->folded;
            free_entry(entry);
        }
    }
}

void results_free(struct results *results) {
    profile_free(results->profile);
    free_jobs(results->jobs);
    free_entries(results->entries);
    for (struct wait *wait = results->waits, *next = NULL; wait; wait = next) {
        next = wait->next;
        free_site_list(wait->sites, wait->site_count);
        json_decref(wait->record);
        free(wait);
    }
    crashes_free(results->crashes);
    free(results->obstacle);
    free(results->wrappers);
    free(results->why_unsampled);
    free(results->incomplete);
    *results = (struct results){0};
}
