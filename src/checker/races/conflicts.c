#include "checker/races/conflicts.h"

#include "model/types/elements.h"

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
    return flag->traits & MAY_BE_FLAG && flag->rank != reader->rank &&
           (reader->traits & SEES_FLAG || reader->kind == DEED_LOAD);
}

enum rule conflict_in_window(const struct deed *earlier, const struct deed *later) {
    const struct nature *a = &earlier->nature;
    const struct nature *b = &later->nature;
    if (a->kind >= DEED_SHARED_LOCK)
        return conflict_of_assertions(a, b);
    if ((!deed_writes(earlier) && !deed_writes(later)) || (is_local(a) && is_local(b)) ||
        may_have_seen(a, b) || may_have_seen(b, a))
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
    } else if (later->exposure && earlier->exposure == later->exposure && a->window == b->window) {
        return true; /* MPI_Win_complete is local, and only the target's wait ends them. */
    }
    return later->knew && !clock_is_after(later->knew->times, a->lane, earlier->time) &&
           !(earlier->knew && clock_is_after(earlier->knew->times, b->lane, later->time));
}
