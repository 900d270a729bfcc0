#include "checker/races/core/wording.h"

#include "checker/races/core/causes.h"
#include "report/raw_finding.h"
#include "report/recent_calls.h"
#include "state/freed_memory.h"
#include "state/types/elements.h"

#include <inttypes.h>
#include <stdio.h>

static struct portable_site record_site(const struct access_record *record) {
    return (struct portable_site){
        record->site.module, record->site.stack, record->site.offset,    record->access_class.rank,
        record->thread,      record->site.call,  record->site.is_python, "another-program"};
}

static struct related_location location_of(const char *role, const char *what,
                                           const struct access_record *record,
                                           const struct cause *cause) {
    return (struct related_location){role,
                                     what,
                                     record_site(record),
                                     .is_cause = record == cause->access,
                                     .completed_by = record->completed_by,
                                     .completed_at = record->completed_at};
}

static const char *part_in(const struct access_record *record) {
    if (!is_buffer(record))
        return is_by_program(record) ? "a " : "";
    if (is_of_message(record))
        return record->access_class.kind == RECORD_LOAD ? "the send buffer of "
                                                        : "the receive buffer of ";
    return record->access_class.kind == RECORD_LOAD ? "the origin buffer of "
                                                    : "the result buffer of ";
}

enum { WIDEST_EMULATED_VECTOR = 32 };

static void describe(int target, const struct race *race, const struct access_record *later,
                     const struct access_record *earlier, uint64_t base,
                     const struct raw_finding *raw) {
    int64_t first = (int64_t)(race->bytes.first - base);
    int64_t last = (int64_t)(race->bytes.end - base) - 1;
    char bytes[64];
    char amount[32];
    snprintf(bytes, sizeof bytes, first < last ? "bytes %" PRId64 "..%" PRId64 : "byte %" PRId64,
             first, last);
    snprintf(amount, sizeof amount, "%" PRId64 " byte%s", last - first + 1,
             first < last ? "s" : "");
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
            "a load on rank %d may miss a store on rank %d to %s"
            " of rank %d's window: one of the two ranks has no MPI_Win_sync or fence in between",
            later->access_class.rank, earlier->access_class.rank, bytes, target);
    else if (is_by_program(later) && is_buffer(earlier))
        report_finding(raw, "a %s touches %s of %s%s while that operation may be pending",
                       call_of(later), amount, part_in(earlier), call_of(earlier));
    else if (is_buffer(later) && is_buffer(earlier))
        report_finding(raw, "%s%s has %s in common with %sa pending %s", part_in(later),
                       call_of(later), amount, part_in(earlier), call_of(earlier));
    else
        report_finding(raw, "%s%s on rank %d races with %s%s on rank %d, on %s of rank %d's window",
                       part_in(later), call_of(later), later->access_class.rank, part_in(earlier),
                       call_of(earlier), earlier->access_class.rank, bytes, target);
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

/* The check of released buffers may come before the race detector or after it. Only one reports. */
static bool is_reported_already(struct address_range buffer, enum reported what) {
    const uintptr_t *latest = own_recent_calls()->latest->buffers;
    for (enum buffer_role role = 0; role < BUFFER_ROLES; role++)
        if (buffer.first <= latest[role] && latest[role] < buffer.end)
            recent_calls_drop_buffers();
    return buffer_was_reported(buffer.first, buffer.end, what);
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
    if (race->rule == RULE_RACE_LOCAL && is_of_message(earlier)) {
        const struct access_record *message = earlier;
        earlier = later;
        later = message;
    }
    struct cause cause;
    const bool is_in_buffer =
        race->rule == RULE_RESULT_BUFFER_ACCESSED || race->rule == RULE_ORIGIN_BUFFER_MODIFIED;
    if (is_in_buffer && is_reported_already(access->bytes, REPORTED_ACCESSES_TOO))
        return;
    if (is_in_buffer)
        find_cause_in_buffer(earlier, race->bytes.first, &cause);
    else
        find_cause(race->rule, &race->earlier, &access->record, &cause);
    /* The place that a report points at is the one to mend, where the message allows either. */
    if (cause.access == earlier && race->rule == RULE_RACE_RMA && !is_one_rank) {
        earlier = later;
        later = cause.access;
    }
    struct related_location locations[] = {
        location_of(is_by_program(later) ? "access" : "call", NULL, later, &cause),
        location_of("conflict", relation_in(race->rule), earlier, &cause)};
    locations[0].names_thread = locations[1].names_thread =
        is_one_rank && later->thread != earlier->thread;
    int ranks[] = {later->access_class.rank, earlier->access_class.rank};
    struct raw_finding raw = RACE_FINDING(subject, race->rule, locations, 2, 2, &subject->created,
                                          ranks, is_one_rank ? 1 : 2);
    raw.hint = *cause.hint ? cause.hint : NULL;
    if (race->rule == RULE_INFO_ACCUMULATE_OPS && (later->access_class.reduction == REDUCE_NO_OP ||
                                                   earlier->access_class.reduction == REDUCE_NO_OP))
        raw.grading = AS_WARNING;
    if (race->rests_on_threads) {
        raw.grading = AS_WARNING;
        raw.hint = HINT_FOR_HIDDEN_ATOMICS;
    }
    if ((earlier->access_class.traits | later->access_class.traits) & MAY_SKIP_LANES &&
        race->bytes.end - race->bytes.first < WIDEST_EMULATED_VECTOR) {
        raw.grading = AS_WARNING;
        raw.hint =
            "the compiler has loaded a whole vector here, and may not use these bytes of it: "
            "if the source reads them, this is a race. Build with -fno-tree-vectorize to be "
            "sure";
    }
    describe(target, race, later, earlier, access->base, &raw);
}

void report_modified_origin(const struct race_subject *subject,
                            const struct completed_access *buffer, struct callsite completion) {
    const struct access_record *record = &buffer->record;
    if (is_reported_already(buffer->bytes, REPORTED_CONTENTS))
        return;
    completion.address = callsite_with_callers(completion.address);
    struct related_location locations[] = {
        {"call", .site = record_site(record), .is_cause = true},
        {"completion", "completed by",
         .site = portable_site_of(completion, record->access_class.rank)}};
    struct raw_finding raw = RACE_FINDING(subject, RULE_ORIGIN_BUFFER_MODIFIED, locations, 2, 1,
                                          .window_created = &subject->created);
    struct cause cause;
    find_cause_in_buffer(record, buffer->bytes.first, &cause);
    raw.hint = cause.hint;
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
