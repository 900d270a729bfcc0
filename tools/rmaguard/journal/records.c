#include "journal/records.h"

#include "journal/fields.h"
#include "report/journal.h"
#include "util/arithmetic.h"

#include <ctype.h>
#include <limits.h>

static void join_job(struct reader *reader, const char *id, int rank) {
    reader->job = results_job(reader->results, id);
    reader->rank = rank;
    rank_set_add(&reader->job->journals, rank);
    if (rank >= reader->job->size)
        reader->job->size = rank + 1;
}

/* Without a process record, the file's name JOB.RANK.jsonl is all there is to go by. */
static void join_job_by_name(struct reader *reader) {
    char *id = checked(strndup(reader->name, strlen(reader->name) - strlen(JOURNAL_SUFFIX)));
    for (char *c = id; *c; c++)
        if (!isprint((unsigned char)*c))
            *c = '?';
    char *dot = strrchr(id, '.');
    long rank = 0;
    if (dot) {
        *dot = '\0';
        rank = strtol(dot + 1, NULL, 10);
    }
    join_job(reader, id, rank >= 0 && rank < INT_MAX ? (int)rank : 0);
    free(id);
}

void note_damage(struct reader *reader, char *reason) {
    if (!reader->job)
        join_job_by_name(reader);
    if (!reader->damaged)
        job_add_gap(reader->job, reader->rank, COVERAGE_UNCHECKED, reason);
    reader->damaged = true;
    free(reason);
}

static unsigned read_fixups(const json_t *list) {
    unsigned fixups = 0;
    for (size_t i = 0; i < json_array_size(list); i++) {
        int kind = choice(json_array_get(list, i), fixup_names, FIXUP_KINDS, -1);
        if (kind >= 0)
            fixups |= 1U << kind;
    }
    return fixups;
}

static void compare_levels(struct reader *reader, enum check_level asked, enum check_level ran) {
    struct results *results = reader->results;
    if (asked < results->required)
        asked = results->required;
    if (asked > results->asked)
        results->asked = asked;
    if (ran >= asked)
        return;
    char *reason = formatted("the level that ran is %s, not %s", check_level_names[ran],
                             check_level_names[asked]);
    job_add_gap(reader->job, reader->rank, COVERAGE_UNCHECKED, reason);
    free(reason);
}

static bool read_process(struct reader *reader, const json_t *record) {
    if (reader->job)
        return false;
    const char *id = text_field(record, "job", NULL);
    int size = (int)number_field(record, "ranks", INT_MAX, 0);
    int rank = (int)number_field(record, "rank", size - 1, -1);
    int asked = choice(json_object_get(record, "asked"), check_level_names, CHECK_LEVELS, -1);
    int ran = choice(json_object_get(record, "checks"), check_level_names, CHECK_LEVELS, -1);
    long long format = number_field(record, "format", LLONG_MAX, 0);
    const bool is_partial = json_is_true(json_object_get(record, "partial"));
    if (is_partial &&
        job_misses(reader->results->partial_job, text_field(record, "program", ""), size, rank))
        id = reader->results->partial_job->id;
    if (id && rank >= 0)
        join_job(reader, id, rank);
    if (format > JOURNAL_FORMAT)
        note_damage(reader, formatted("the journal has format %lld, and this rmaguard reads %d",
                                      format, JOURNAL_FORMAT));
    if (!reader->job || format == 0 || asked < 0 || ran < 0)
        return false;

    struct job *job = reader->job;
    if (!job->program) {
        job->program = copy_of(text_field(record, "program", ""));
        job->mpi = copy_of(text_field(record, "mpi", ""));
        job->checks = (enum check_level)ran;
        job->fixups = FIXUPS_ALL;
    }
    if (is_partial)
        reader->results->partial_job = job;
    const char *wrappers = text_field(record, "wrappers", NULL);
    if (wrappers && !reader->results->wrappers)
        reader->results->wrappers = copy_of(wrappers);
    job->is_alone |= json_is_true(json_object_get(record, "alone")) ||
                     json_is_true(json_object_get(record, "unmarked"));
    if (size > job->size)
        job->size = size;
    if (ran < (int)job->checks)
        job->checks = (enum check_level)ran;
    job->fixups &= read_fixups(json_object_get(record, "fixups"));
    compare_levels(reader, (enum check_level)asked, (enum check_level)ran);
    return true;
}

static bool read_finding(struct reader *reader, json_t *record) {
    int severity = choice(json_object_get(record, "severity"), severity_names, SEVERITIES, -1);
    const json_t *objects = json_object_get(record, "sites");
    struct byte_range bytes;
    struct finding finding = {
        .rule = text_field(record, "rule", NULL),
        .repaired = json_is_true(json_object_get(record, "repaired")),
        .message = text_field(record, "message", ""),
        .hint = text_field(record, "hint", NULL),
        .suppressed = json_is_true(json_object_get(record, "suppressed")),
        .is_pair = json_is_true(json_object_get(record, "pair")),
        .window = text_field(record, "window", NULL),
        .bytes = read_bytes(json_object_get(record, "bytes"), &bytes),
        .site_count = json_array_size(objects),
    };
    if (severity < 0 || !finding.rule || !hex_field(record, "fingerprint", &finding.fingerprint))
        return false;
    hex_field(record, "places", &finding.places);
    hex_field(record, "cause", &finding.cause);
    finding.severity = (enum severity)severity;
    finding.sites = read_sites(objects, reader->rank);
    results_add_finding(reader->results, reader->job, reader->rank, &finding, record);
    return true;
}

static bool read_count(struct reader *reader, const json_t *record) {
    uint64_t fingerprint = 0;
    long long count = number_field(record, "count", LLONG_MAX, -1);
    return count >= 0 && hex_field(record, "fingerprint", &fingerprint) &&
           results_add_count(reader->results, fingerprint, (uint64_t)count);
}

static void read_coverage(struct coverage_note *total, const json_t *record) {
    uint64_t assumed = (uint64_t)number_field(record, "assumed", LLONG_MAX, 0);
    total->assumed = smaller(total->assumed + assumed, LLONG_MAX);
    total->capped += json_is_true(json_object_get(record, "capped"));
}

static void read_sampling(struct results *results, const json_t *record) {
    const char *reason = text_field(record, "reason", NULL);
    *(reason ? &results->races.unsampled : &results->races.sampled) += 1;
    if (reason && !results->why_unsampled)
        results->why_unsampled = copy_of(reason);
}

static void replace_crash(struct reader *reader, json_t *record) {
    json_decref(reader->crash);
    reader->crash = json_incref(record);
}

void note_final_state(struct reader *reader) {
    const struct crash_entry *entry =
        reader->crash
            ? crashes_add(&reader->results->crashes, reader->job, reader->rank, reader->crash)
            : NULL;
    replace_crash(reader, NULL);
    if (reader->ended || reader->damaged)
        return;
    /* That is how the engine ends at an instruction that it lacks. */
    if (entry && reader->job->checks == CHECKS_MEMORY &&
        strcmp(entry->crash.signal, "SIGILL") == 0) {
        reader->job->checks = CHECKS_RACES;
        job_add_gap(reader->job, reader->rank, COVERAGE_UNCHECKED,
                    "memory is not checked past an illegal instruction: if the engine has called "
                    "it one that Valgrind cannot run, use --checks races");
    }
    char *reason = copy_of("did not get through MPI_Finalize");
    if (entry)
        append(&reason, ", after %s in %s", entry->crash.signal,
               entry->crash.component ? entry->crash.component : "unknown code");
    job_add_gap(reader->job, reader->rank, COVERAGE_UNFINISHED, reason);
    free(reason);
}

/* These records cannot be senseless: a field that is missing has a default. */
static void read_state_of_process(struct reader *reader, const char *kind, json_t *record) {
    bool is_crash = strcmp(kind, "crash") == 0;
    if (is_crash || strcmp(kind, "survived") == 0 || strcmp(kind, "end") == 0)
        replace_crash(reader, is_crash ? record : NULL);
    if (strcmp(kind, "epochs") == 0)
        job_add_last_epochs(reader->job, record);
    else if (strcmp(kind, "gap") == 0)
        job_add_gap(reader->job, reader->rank, COVERAGE_UNCHECKED,
                    text_field(record, "reason", "something went unchecked"));
    else if (strcmp(kind, "children") == 0)
        reader->results->children_spawned += (size_t)number_field(record, "count", INT_MAX, 1);
    else if (strcmp(kind, "served") == 0)
        reader->results->served_windows += (uint64_t)number_field(record, "count", UINT32_MAX, 0);
    else if (strcmp(kind, "coverage") == 0)
        read_coverage(&reader->results->races, record);
    else if (strcmp(kind, "sampling") == 0)
        read_sampling(reader->results, record);
    else if (strcmp(kind, "parent") == 0)
        results_add_child(reader->results, reader->job);
    else if (strcmp(kind, "end") == 0)
        reader->ended = true;
}

bool read_record(struct reader *reader, json_t *record) {
    const char *kind = text_field(record, "record", NULL);
    if (!kind)
        return false;
    if (strcmp(kind, "process") == 0)
        return read_process(reader, record);
    if (!reader->job)
        note_damage(reader, copy_of("the journal does not begin with a process record"));
    if (strcmp(kind, "finding") == 0)
        return read_finding(reader, record);
    if (strcmp(kind, "count") == 0)
        return read_count(reader, record);
    uint64_t fingerprint = 0;
    if (strcmp(kind, "blame") == 0)
        return hex_field(record, "fingerprint", &fingerprint) &&
               results_add_blame(reader->results, fingerprint, record);
    if (strcmp(kind, "window") == 0)
        return hex_field(record, "fingerprint", &fingerprint) &&
               results_add_window(reader->results, fingerprint, record);
    if (strcmp(kind, "test") == 0)
        return hex_field(record, "fingerprint", &fingerprint) &&
               results_add_test(reader->results, fingerprint, record);
    if (strcmp(kind, "epochs") == 0 && hex_field(record, "fingerprint", &fingerprint))
        return results_add_epochs(reader->results, fingerprint, record);
    if (strcmp(kind, "profile") == 0)
        return profile_add_rank(&reader->results->profile, reader->rank, reader->job->size,
                                reader->job->mpi, record);
    if (strcmp(kind, "profile-site") == 0)
        return profile_add_row(reader->results->profile, reader->job->id, reader->rank, record);
    read_state_of_process(reader, kind, record);
    return true;
}

/* The fingerprint of a record that begins as the library writes it. */
static bool begins(const char *line, const char *start, uint64_t *fingerprint, char **rest) {
    if (strncmp(line, start, strlen(start)) != 0)
        return false;
    *fingerprint = strtoull(line + strlen(start), rest, 16);
    return true;
}

bool skim_line(struct reader *reader, const char *line, size_t length) {
#define START(kind) "{\"record\":\"" kind "\",\"fingerprint\":\""
    static const char count_key[] = "\",\"count\":";
    uint64_t fingerprint = 0;
    char *rest = NULL;
    if (begins(line, START("epochs"), &fingerprint, &rest))
        return !results_want_epochs(reader->results, fingerprint);
    if (begins(line, START("count"), &fingerprint, &rest) &&
        strncmp(rest, count_key, strlen(count_key)) == 0) {
        long long count = strtoll(rest + strlen(count_key), &rest, 10);
        return count >= 0 && strcmp(rest, "}\n") == 0 &&
               results_add_count(reader->results, fingerprint, (uint64_t)count);
    }
    const bool is_known_row = begins(line, START("profile-site"), &fingerprint, &rest) &&
                              profile_has_row(reader->results->profile, fingerprint);
    const char *sites = is_known_row || begins(line, START("finding"), &fingerprint, &rest)
                            ? strstr(rest, ",\"sites\":[")
                            : NULL;
#undef START
    if (!sites || strcmp(line + length - strlen("]}\n"), "]}\n") != 0)
        return false;
    char *head = formatted("%.*s}", (int)(sites - line), line);
    json_t *record = json_loads(head, JSON_ALLOW_NUL, NULL);
    struct finding finding = {.fingerprint = fingerprint,
                              .severity =
                                  (enum severity)choice(json_object_get(record, "severity"),
                                                        severity_names, SEVERITIES, SEVERITIES),
                              .suppressed = json_is_true(json_object_get(record, "suppressed"))};
    bool is_read =
        is_known_row
            ? profile_add_row(reader->results->profile, reader->job->id, reader->rank, record)
            : json_object_get(record, "suppressed") &&
                  !results_would_show(reader->results, &finding, reader->rank) &&
                  read_finding(reader, record);
    json_decref(record);
    free(head);
    return is_read;
}
