#include "checker/races/core/conflicts.h"

#include "state/types/elements.h"

bool deed_writes(const struct deed *deed) {
    const struct nature *nature = &deed->nature;
    return nature->kind == DEED_PUT || nature->kind == DEED_STORE ||
           (nature->kind == DEED_ACCUMULATE && nature->reduction != REDUCE_NO_OP);
}

static bool is_local(const struct nature *nature) {
    return nature->kind == DEED_LOAD || nature->kind == DEED_STORE;
}

static enum rule conflict_of_assertions(const struct nature *a, const struct nature *b) {
    if (a->window != b->window)
        return NO_CONFLICT;
    if (a->kind >= DEED_UPDATE)
        return a->kind != b->kind && a->epoch == b->epoch ? RULE_NOPUT_VIOLATED : NO_CONFLICT;
    bool exclude = a->kind == DEED_EXCLUSIVE_LOCK || b->kind == DEED_EXCLUSIVE_LOCK;
    return exclude && (a->traits | b->traits) & ASSERTS && a->rank != b->rank
               ? RULE_NOCHECK_LOCK_CONFLICT
               : NO_CONFLICT;
}

/* One origin's are carried out in order. */
static enum rule conflict_of_accumulates(const struct nature *a, const struct nature *b) {
    if (a->rank == b->rank)
        return NO_CONFLICT;
    if (a->element != b->element || a->phase != b->phase)
        return RULE_RACE_ACC_TYPE;
    uint32_t traits = a->traits | b->traits;
    bool one_reads = a->reduction == REDUCE_NO_OP || b->reduction == REDUCE_NO_OP;
    return a->reduction == b->reduction || traits & IS_SWAP || (one_reads && !(traits & ASSERTS))
               ? NO_CONFLICT
               : RULE_INFO_ACCUMULATE_OPS;
}

/* A flag that has been read has arrived, though its writer may not know that yet. */
static bool may_have_seen(const struct nature *reader, const struct nature *flag) {
    bool is_update = flag->kind == DEED_PUT || flag->kind == DEED_ACCUMULATE;
    if (reader->traits & BY_PROGRAM)
        return reader->traits & (SEES_FLAG | (is_update ? FOLLOWS_FETCH : 0)) &&
               flag->epoch == IN_PASSIVE_EPOCH && flag->rank != reader->rank;
    if (flag->traits & BY_PROGRAM)
        return reader->traits & POLLS_STORES && flag->rank != reader->rank;
    return flag->traits & MAY_BE_FLAG && flag->rank != reader->rank &&
           (reader->traits & SEES_FLAG || reader->kind == DEED_LOAD);
}

static bool are_two_programs(const struct deed *a, const struct deed *b) {
    return is_by_program(a) && is_by_program(b) && a->nature.rank != b->nature.rank;
}

bool lacks_fences(const struct deed *earlier, const struct deed *later, const tick *visible) {
    return are_two_programs(earlier, later) && earlier->nature.kind == DEED_STORE &&
           later->nature.kind == DEED_LOAD &&
           visible[fence_lane_of(earlier->nature.rank)] < earlier->time && !clock_is_blind(visible);
}

enum rule conflict_in_window(const struct deed *earlier, const struct deed *later) {
    const struct nature *a = &earlier->nature;
    const struct nature *b = &later->nature;
    if (a->kind >= DEED_SHARED_LOCK)
        return conflict_of_assertions(a, b);
    if (!deed_writes(earlier) && !deed_writes(later))
        return NO_CONFLICT;
    if (is_local(a) && is_local(b))
        return are_two_programs(earlier, later) ? RULE_RACE_SHARED_MEMORY : NO_CONFLICT;
    if (may_have_seen(a, b) || may_have_seen(b, a))
        return NO_CONFLICT;
    if (is_local(a) || is_local(b))
        return RULE_RACE_LOCAL;
    if (a->window != b->window)
        return RULE_RACE_OVERLAPPING_WINDOWS;
    return a->kind == DEED_ACCUMULATE && b->kind == DEED_ACCUMULATE ? conflict_of_accumulates(a, b)
                                                                    : RULE_RACE_RMA;
}

enum rule conflict_in_buffers(const struct deed *earlier, const struct deed *later) {
    if (!deed_writes(earlier) && !deed_writes(later))
        return NO_CONFLICT;
    return deed_writes(earlier->issued < later->issued ? earlier : later)
               ? RULE_RESULT_BUFFER_ACCESSED
               : RULE_ORIGIN_BUFFER_MODIFIED;
}

enum rule conflict_with_buffer(const struct deed *earlier, const struct deed *later) {
    const struct deed *buffer = is_by_program(earlier) ? later : earlier;
    if (is_by_program(earlier) == is_by_program(later) ||
        (!deed_writes(earlier) && !deed_writes(later)))
        return NO_CONFLICT;
    return deed_writes(buffer) ? RULE_RESULT_BUFFER_ACCESSED : RULE_ORIGIN_BUFFER_MODIFIED;
}

/* MPI_Win_complete is local, and only the target's wait ends an update there. */
static bool are_in_one_exposure(const struct deed *earlier, const struct deed *later) {
    return later->exposure && earlier->exposure == later->exposure &&
           earlier->nature.window == later->nature.window && !is_by_program(earlier) &&
           (!is_by_program(later) || deed_writes(earlier));
}

static bool has_result_before(const struct deed *first, const struct deed *second) {
    return first->nature.traits & HAS_RESULT && second->knew &&
           clock_is_after(second->knew->times, first->nature.lane, first->time);
}

bool order_is_unknown(const struct deed *earlier, const struct arrival *later) {
    const struct deed *deed = &later->deed;
    return deed->knew && !clock_is_blind(deed->knew->times) &&
           earlier->nature.lane == deed->nature.lane && earlier->nature.rank == deed->nature.rank &&
           earlier->time > later->share.heard &&
           (earlier->time < later->share.since || earlier->thread != deed->thread);
}

bool are_concurrent(const struct deed *earlier, const struct deed *later) {
    const struct nature *a = &earlier->nature;
    const struct nature *b = &later->nature;
    if (a->rank == b->rank) {
        if (earlier->issued == later->issued) /* two parts of one operation */
            return false;
        if (earlier->done > later->issued && later->done > earlier->issued)
            return true;
        if (a->lane == b->lane)
            return false;
    } else if (are_in_one_exposure(earlier, later)) {
        return !has_result_before(earlier, later) && !has_result_before(later, earlier);
    }
    return later->knew && !clock_is_after(later->knew->times, a->lane, earlier->time) &&
           !(earlier->knew && clock_is_after(earlier->knew->times, b->lane, later->time));
}
