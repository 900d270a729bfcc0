#include "checker/races/core/wording.h"

#include "report/raw_finding.h"
#include "state/types/elements.h"

#include <inttypes.h>
#include <stdio.h>

enum { HINT_SIZE = 256 };

static struct portable_site record_site(const struct access_record *record) {
    return (struct portable_site){
        record->site.module, record->site.offset,    record->access_class.rank, record->thread,
        record->site.call,   record->site.is_python, "another-program"};
}

static const char *call_of(const struct access_record *record) {
    return call_name((enum call)record->site.call);
}

static bool is_buffer(const struct access_record *record) {
    return is_local(record->access_class.kind) && !is_by_program(record);
}

static bool blame_flush(const struct access_record *record, char *hint) {
    if (record->access_class.traits & FLUSHED_LOCALLY)
        snprintf(hint, HINT_SIZE,
                 "rank %d flushed only locally: MPI_Win_flush completes its %s at the target",
                 record->access_class.rank, call_of(record));
    else if (record->flushed_instead >= 0)
        snprintf(hint, HINT_SIZE, "you flushed rank %d; the %s went to rank %d",
                 record->flushed_instead, call_of(record), record->went_to);
    else
        return false;
    return true;
}

static const char *missing_order(const struct access_class *a, const struct access_class *b) {
    if (a->epoch == IN_FENCE_EPOCH && b->epoch == IN_FENCE_EPOCH)
        return "operations between two fences have no order: put another MPI_Win_fence between "
               "them";
    if (a->epoch == IN_START_EPOCH && b->epoch == IN_START_EPOCH)
        return "operations in one exposure epoch have no order, even after MPI_Win_complete: give "
               "each an epoch of its own";
    if (a->rank == b->rank && a->clock_index == b->clock_index)
        return "a lock does not order its own operations: complete the first with MPI_Win_flush";
    if (a->rank == b->rank)
        return "nothing orders the two threads: let one flush, and the other wait for it";
    return "shared locks do not order origins: lock exclusively, or flush the first and then tell "
           "the other rank with a message or a barrier";
}

static const char *missing_for_access(enum rule rule, const struct access_record *operation,
                                      char *hint) {
    if (blame_flush(operation, hint))
        return hint;
    if (rule != RULE_RACE_LOCAL)
        return NULL;
    if (operation->access_class.epoch == IN_FENCE_EPOCH)
        return "between two fences, a rank must leave alone the bytes that others access: put "
               "another MPI_Win_fence between the two";
    if (operation->access_class.epoch == IN_START_EPOCH)
        return "from MPI_Win_post until MPI_Win_wait, a rank must leave alone the bytes that its "
               "origins access";
    return "lock this rank's own window for the access, with one of the two locks exclusive; or "
           "let the origin flush, and then order the two with a message or a barrier";
}

/* The hint for a race, or NULL where the rule's own says it best. */
static const char *missing_step(const struct race *race, const struct access_record *later,
                                char *hint) {
    const struct access_class *a = &race->earlier.access_class;
    const struct access_class *b = &later->access_class;
    const struct access_record *first =
        race->earlier.issued < later->issued ? &race->earlier : later;
    if (is_by_program(later) || is_by_program(&race->earlier))
        return missing_for_access(race->rule, is_by_program(later) ? &race->earlier : later, hint);
    if (is_buffer(&race->earlier) && is_buffer(later))
        return blame_flush(first, hint) ? hint : NULL;
    if (race->rule != RULE_RACE_RMA && race->rule != RULE_RACE_LOCAL)
        return NULL;
    bool both_update = a->traits & b->traits & FOLLOWS_GET && a->rank != b->rank;
    if (!both_update && (blame_flush(&race->earlier, hint) || blame_flush(later, hint)))
        return hint;
    if ((a->traits | b->traits) & FOLLOWS_GET && a->rank != b->rank)
        return "a get and then a put is not atomic: use MPI_Fetch_and_op or MPI_Compare_and_swap, "
               "or an exclusive lock";
    if (a->kind == RECORD_ACCUMULATE || b->kind == RECORD_ACCUMULATE)
        return "only accumulates are atomic with each other: read with MPI_Fetch_and_op and "
               "MPI_NO_OP, write with MPI_REPLACE, or order the two";
    return missing_order(a, b);
}

static const char *part_in(const struct access_record *record) {
    if (!is_buffer(record))
        return is_by_program(record) ? "a " : "";
    return record->access_class.kind == RECORD_LOAD ? "the origin buffer of "
                                                    : "the result buffer of ";
}

static void describe(int target, const struct race *race, const struct access_record *later,
                     const struct access_record *earlier, uint64_t base,
                     const struct raw_finding *raw) {
    int64_t first = (int64_t)(race->bytes.first - base);
    int64_t last = (int64_t)(race->bytes.end - base) - 1;
    if (race->rule == RULE_NOCHECK_LOCK_CONFLICT)
        report_finding(raw,
                       "ranks %d and %d may hold conflicting locks on rank %d at once, though one "
                       "asserts MPI_MODE_NOCHECK",
                       later->access_class.rank, earlier->access_class.rank, target);
    else if (race->rule == RULE_NOPUT_VIOLATED)
        report_finding(raw, "%s on rank %d updates rank %d, whose %s asserted MPI_MODE_NOPUT",
                       call_of(later), later->access_class.rank, target, call_of(earlier));
    else if (race->rule == RULE_SHARED_SYNC_MISSING)
        report_finding(
            raw,
            "no MPI_Win_sync or fence on both sides lies between a store on rank %d and a "
            "load on rank %d, of bytes %" PRId64 "..%" PRId64 " of rank %d's window",
            earlier->access_class.rank, later->access_class.rank, first, last, target);
    else if (is_by_program(later) && is_buffer(earlier))
        report_finding(raw,
                       "a %s touches %" PRId64 " bytes of %s%s, and nothing orders it after the "
                       "operation's completion or before its start",
                       call_of(later), last - first + 1, part_in(earlier), call_of(earlier));
    else if (is_buffer(later) && is_buffer(earlier))
        report_finding(raw, "%s%s has %" PRId64 " bytes in common with %sa pending %s",
                       part_in(later), call_of(later), last - first + 1, part_in(earlier),
                       call_of(earlier));
    else
        report_finding(raw,
                       "%s%s on rank %d races with %s%s on rank %d, on bytes %" PRId64 "..%" PRId64
                       " of rank %d's window",
                       part_in(later), call_of(later), later->access_class.rank, part_in(earlier),
                       call_of(earlier), earlier->access_class.rank, first, last, target);
}

/* A finding on the window `subject`. The rest initialises its struct cross_rank_finding. */
#define RACE_FINDING(subject, broken, ...)                                                         \
    (struct raw_finding) {                                                                         \
        .rule = (broken), .window_name = (subject)->name, .window_id = (subject)->id,              \
        .cross_rank = &(struct cross_rank_finding) {                                               \
            __VA_ARGS__                                                                            \
        }                                                                                          \
    }

static const char *relation_in(enum rule rule) {
    if (rule == RULE_SHARED_SYNC_MISSING)
        return "earlier";
    return rule == RULE_NOPUT_VIOLATED ? "asserted by" : "concurrent";
}

void report_race(const struct race_subject *subject, int target, const struct race *race,
                 const struct completed_access *access) {
    const struct access_record *later = &access->record;
    const struct access_record *earlier = &race->earlier;
    bool is_one_rank = later->access_class.rank == earlier->access_class.rank;
    bool comes_second = later->access_class.kind == RECORD_NOPUT ||
                        (is_one_rank && earlier->issued > later->issued &&
                         earlier->access_class.kind != RECORD_NOPUT);
    if (is_by_program(earlier) != is_by_program(later) ? is_by_program(earlier) : comes_second) {
        later = &race->earlier;
        earlier = &access->record;
    }
    bool names_threads = is_one_rank && later->thread != earlier->thread;
    struct related_location locations[] = {
        {is_by_program(later) ? "access" : "call", .site = record_site(later),
         .names_thread = names_threads},
        {"conflict", relation_in(race->rule), record_site(earlier), .names_thread = names_threads}};
    int ranks[] = {later->access_class.rank, earlier->access_class.rank};
    struct raw_finding raw = RACE_FINDING(subject, race->rule, locations, 2, 2, &subject->created,
                                          ranks, is_one_rank ? 1 : 2);
    char hint[HINT_SIZE];
    raw.hint = missing_step(race, &access->record, hint);
    if (race->rule == RULE_INFO_ACCUMULATE_OPS && (later->access_class.reduction == REDUCE_NO_OP ||
                                                   earlier->access_class.reduction == REDUCE_NO_OP))
        raw.grading = AS_WARNING;
    describe(target, race, later, earlier, access->base, &raw);
}

void report_modified_origin(const struct race_subject *subject,
                            const struct completed_access *buffer, struct callsite completion) {
    const struct access_record *record = &buffer->record;
    struct related_location locations[] = {
        {"call", .site = record_site(record)},
        {"completion", "completed by",
         .site = portable_site_of(completion, record->access_class.rank)}};
    struct raw_finding raw = RACE_FINDING(subject, RULE_ORIGIN_BUFFER_MODIFIED, locations, 2, 1,
                                          .window_created = &subject->created);
    char hint[HINT_SIZE];
    raw.hint = blame_flush(record, hint) ? hint : NULL;
    report_finding(&raw, "the origin buffer of %s to rank %d has changed before %s completes it",
                   call_of(record), record->went_to, call_name(completion.call));
}

void report_store_before_nostore(const struct race_subject *subject, int target,
                                 struct callsite call, struct callsite since, uint64_t offset) {
    int rank = subject->created.rank;
    struct related_location locations[] = {
        {"call", .site = portable_site_of(call, rank)},
        {"epoch", "last synchronised by", .site = portable_site_of(since, rank)}};
    struct raw_finding raw = RACE_FINDING(subject, RULE_NOSTORE_VIOLATED, locations, 2, 1,
                                          .window_created = &subject->created);
    report_finding(&raw,
                   "%s asserts MPI_MODE_NOSTORE, but byte %" PRIu64 " of rank %d's window has been "
                   "changed locally",
                   call_name(call.call), offset, target);
}

void report_cap(const struct access_record *record, int mebibytes) {
    struct related_location location = {"call", .site = record_site(record)};
    report_finding(
        &(struct raw_finding){
            RULE_RACES_CAPPED,
            .cross_rank = &(struct cross_rank_finding){&location, 1, .telling_locations = 0}},
        "the records of accesses outgrew %d MiB, and some were forgotten: raise --race-memory",
        mebibytes);
}
