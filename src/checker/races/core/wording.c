#include "checker/races/core/wording.h"

#include "checker/races/core/places.h"
#include "report/raw_finding.h"
#include "state/types/elements.h"

#include <inttypes.h>
#include <stdio.h>

enum { HINT_SIZE = 256 };

static const char *call_of(const struct deed *deed) {
    return call_name((enum call)deed->site.call);
}

static bool is_buffer(const struct deed *deed) {
    return (deed->nature.kind == DEED_LOAD || deed->nature.kind == DEED_STORE) &&
           !is_by_program(deed);
}

static bool blame_flush(const struct deed *deed, char *hint) {
    if (deed->nature.traits & FLUSHED_LOCALLY)
        snprintf(hint, HINT_SIZE,
                 "rank %d flushed only locally: MPI_Win_flush completes its %s at the target",
                 deed->nature.rank, call_of(deed));
    else if (deed->flushed_instead >= 0)
        snprintf(hint, HINT_SIZE, "you flushed rank %d; the %s went to rank %d",
                 deed->flushed_instead, call_of(deed), deed->went_to);
    else
        return false;
    return true;
}

static const char *missing_order(const struct nature *a, const struct nature *b) {
    if (a->epoch == IN_FENCE_EPOCH && b->epoch == IN_FENCE_EPOCH)
        return "operations between two fences have no order: put another MPI_Win_fence between "
               "them";
    if (a->epoch == IN_START_EPOCH && b->epoch == IN_START_EPOCH)
        return "operations in one exposure epoch have no order, even after MPI_Win_complete: give "
               "each an epoch of its own";
    if (a->rank == b->rank && a->lane == b->lane)
        return "a lock does not order its own operations: complete the first with MPI_Win_flush";
    if (a->rank == b->rank)
        return "nothing orders the two threads: let one flush, and the other wait for it";
    return "shared locks do not order origins: lock exclusively, or flush the first and then tell "
           "the other rank with a message or a barrier";
}

static const char *missing_for_access(enum rule rule, const struct deed *operation, char *hint) {
    if (blame_flush(operation, hint))
        return hint;
    if (rule != RULE_RACE_LOCAL)
        return NULL;
    if (operation->nature.epoch == IN_FENCE_EPOCH)
        return "between two fences, a rank must leave alone the bytes that others access: put "
               "another MPI_Win_fence between the two";
    if (operation->nature.epoch == IN_START_EPOCH)
        return "from MPI_Win_post until MPI_Win_wait, a rank must leave alone the bytes that its "
               "origins access";
    return "lock this rank's own window for the access, with one of the two locks exclusive; or "
           "let the origin flush, and then order the two with a message or a barrier";
}

/* NULL where the rule's own says it best. */
static const char *missing_step(const struct race *race, const struct deed *later, char *hint) {
    const struct nature *a = &race->earlier.nature;
    const struct nature *b = &later->nature;
    bool is_between_buffers = is_buffer(&race->earlier) && is_buffer(later);
    const struct deed *first = race->earlier.issued < later->issued ? &race->earlier : later;
    if (is_by_program(later) || is_by_program(&race->earlier))
        return missing_for_access(race->rule, is_by_program(later) ? &race->earlier : later, hint);
    if (is_between_buffers)
        return blame_flush(first, hint) ? hint : NULL;
    if (race->rule != RULE_RACE_RMA && race->rule != RULE_RACE_LOCAL)
        return NULL;
    bool both_update = a->traits & b->traits & FOLLOWS_GET && a->rank != b->rank;
    if (!both_update && (blame_flush(&race->earlier, hint) || blame_flush(later, hint)))
        return hint;
    if ((a->traits | b->traits) & FOLLOWS_GET && a->rank != b->rank)
        return "a get and then a put is not atomic: use MPI_Fetch_and_op or MPI_Compare_and_swap, "
               "or an exclusive lock";
    if (a->kind == DEED_ACCUMULATE || b->kind == DEED_ACCUMULATE)
        return "only accumulates are atomic with each other: read with MPI_Fetch_and_op and "
               "MPI_NO_OP, write with MPI_REPLACE, or order the two";
    return missing_order(a, b);
}

static const char *part_in(const struct deed *deed) {
    if (!is_buffer(deed))
        return is_by_program(deed) ? "a " : "";
    return deed->nature.kind == DEED_LOAD ? "the origin buffer of " : "the result buffer of ";
}

static void describe(const struct race_scene *scene, const struct race *race,
                     const struct deed *later, const struct deed *earlier, uint64_t base,
                     const struct alarm *alarm) {
    int64_t first = (int64_t)(race->bytes.first - base);
    int64_t last = (int64_t)(race->bytes.end - base) - 1;
    if (race->rule == RULE_NOCHECK_LOCK_CONFLICT)
        alarm_raise(alarm,
                    "ranks %d and %d may hold conflicting locks on rank %d at once, though one "
                    "asserts MPI_MODE_NOCHECK",
                    later->nature.rank, earlier->nature.rank, scene->target);
    else if (race->rule == RULE_NOPUT_VIOLATED)
        alarm_raise(alarm, "%s on rank %d updates rank %d, whose %s asserted MPI_MODE_NOPUT",
                    call_of(later), later->nature.rank, scene->target, call_of(earlier));
    else if (race->rule == RULE_SHARED_SYNC_MISSING)
        alarm_raise(alarm,
                    "no MPI_Win_sync or fence on both sides lies between a store on rank %d and a "
                    "load on rank %d, of bytes %" PRId64 "..%" PRId64 " of rank %d's window",
                    earlier->nature.rank, later->nature.rank, first, last, scene->target);
    else if (is_by_program(later) && is_buffer(earlier))
        alarm_raise(alarm,
                    "a %s touches %" PRId64 " bytes of %s%s, and nothing orders it after the "
                    "operation's completion or before its start",
                    call_of(later), last - first + 1, part_in(earlier), call_of(earlier));
    else if (is_buffer(later) && is_buffer(earlier))
        alarm_raise(alarm, "%s%s has %" PRId64 " bytes in common with %sa pending %s",
                    part_in(later), call_of(later), last - first + 1, part_in(earlier),
                    call_of(earlier));
    else
        alarm_raise(alarm,
                    "%s%s on rank %d races with %s%s on rank %d, on bytes %" PRId64 "..%" PRId64
                    " of rank %d's window",
                    part_in(later), call_of(later), later->nature.rank, part_in(earlier),
                    call_of(earlier), earlier->nature.rank, first, last, scene->target);
}

static struct alarm alarm_in(const struct race_scene *scene, enum rule rule,
                             const struct joint *joint) {
    return (struct alarm){
        .rule = rule, .joint = joint, .window_name = scene->name, .window_id = scene->id};
}

static const char *relation_in(enum rule rule) {
    if (rule == RULE_SHARED_SYNC_MISSING)
        return "earlier";
    return rule == RULE_NOPUT_VIOLATED ? "asserted by" : "concurrent";
}

void report_race(const struct race_scene *scene, const struct race *race,
                 const struct arrival *arrival) {
    const struct deed *later = &arrival->deed;
    const struct deed *earlier = &race->earlier;
    bool is_one_rank = later->nature.rank == earlier->nature.rank;
    bool comes_second =
        later->nature.kind == DEED_NOPUT ||
        (is_one_rank && earlier->issued > later->issued && earlier->nature.kind != DEED_NOPUT);
    if (is_by_program(earlier) != is_by_program(later) ? is_by_program(earlier) : comes_second) {
        later = &race->earlier;
        earlier = &arrival->deed;
    }
    bool names_threads = is_one_rank && later->thread != earlier->thread;
    struct party parties[] = {
        {is_by_program(later) ? "access" : "call", .site = deed_site(later),
         .names_thread = names_threads},
        {"conflict", relation_in(race->rule), deed_site(earlier), .names_thread = names_threads}};
    int ranks[] = {later->nature.rank, earlier->nature.rank};
    struct joint joint = {parties, 2, 2, &scene->created, ranks, is_one_rank ? 1 : 2};
    struct alarm alarm = alarm_in(scene, race->rule, &joint);
    char hint[HINT_SIZE];
    alarm.hint = missing_step(race, &arrival->deed, hint);
    if (race->rule == RULE_INFO_ACCUMULATE_OPS &&
        (later->nature.reduction == REDUCE_NO_OP || earlier->nature.reduction == REDUCE_NO_OP))
        alarm.grading = AS_WARNING;
    describe(scene, race, later, earlier, arrival->base, &alarm);
}

void report_modified_origin(const struct race_scene *scene, const struct arrival *buffer,
                            struct callsite completion) {
    const struct deed *deed = &buffer->deed;
    struct party parties[] = {
        {"call", .site = deed_site(deed)},
        {"completion", "completed by", .site = portable_site_of(completion, deed->nature.rank)}};
    struct joint joint = {parties, 2, 1, .window_created = &scene->created};
    struct alarm alarm = alarm_in(scene, RULE_ORIGIN_BUFFER_MODIFIED, &joint);
    char hint[HINT_SIZE];
    alarm.hint = blame_flush(deed, hint) ? hint : NULL;
    alarm_raise(&alarm, "the origin buffer of %s to rank %d has changed before %s completes it",
                call_of(deed), deed->went_to, call_name(completion.call));
}

void report_store_before_nostore(const struct race_scene *scene, struct callsite call,
                                 struct callsite since, uint64_t offset) {
    int rank = scene->created.rank;
    struct party parties[] = {
        {"call", .site = portable_site_of(call, rank)},
        {"epoch", "last synchronised by", .site = portable_site_of(since, rank)}};
    struct joint joint = {parties, 2, 1, .window_created = &scene->created};
    struct alarm alarm = alarm_in(scene, RULE_NOSTORE_VIOLATED, &joint);
    alarm_raise(&alarm,
                "%s asserts MPI_MODE_NOSTORE, but byte %" PRIu64 " of rank %d's window has been "
                "changed locally",
                call_name(call.call), offset, scene->target);
}

void report_cap(const struct deed *deed, int mebibytes) {
    struct party party = {"call", .site = deed_site(deed)};
    alarm_raise(
        &(struct alarm){RULE_RACES_CAPPED,
                        .joint = &(struct joint){&party, 1, .telling_parties = 0}},
        "the records of accesses outgrew %d MiB, and some were forgotten: raise --race-memory",
        mebibytes);
}
