#include "checker/races/core/conflicts.h"

#include "state/types/elements.h"

bool record_writes(const struct access_record *record) {
    const struct access_class *access_class = &record->access_class;
    return access_class->kind == RECORD_PUT || access_class->kind == RECORD_STORE ||
           (access_class->kind == RECORD_ACCUMULATE && access_class->reduction != REDUCE_NO_OP);
}

static enum rule conflict_of_assertions(const struct access_class *a,
                                        const struct access_class *b) {
    if (a->window != b->window)
        return NO_CONFLICT;
    if (a->kind >= RECORD_UPDATE)
        return a->kind != b->kind && a->epoch == b->epoch ? RULE_NOPUT_VIOLATED : NO_CONFLICT;
    bool exclude = a->kind == RECORD_EXCLUSIVE_LOCK || b->kind == RECORD_EXCLUSIVE_LOCK;
    return exclude && (a->traits | b->traits) & ASSERTS && a->rank != b->rank
               ? RULE_NOCHECK_LOCK_CONFLICT
               : NO_CONFLICT;
}

/* One origin's accumulates are carried out in the order of their issue, unless the window waives
 * that or two threads have none. Only `later` is sure to have its issue clock. */
static bool are_applied_in_order(const struct access_record *earlier,
                                 const struct access_record *later) {
    const struct access_record *first = earlier->issued < later->issued ? earlier : later;
    const struct access_record *second = first == earlier ? later : earlier;
    const uint32_t lacking = !record_writes(first)   ? LACKS_WRITE_AFTER_READ
                             : record_writes(second) ? LACKS_WRITE_AFTER_WRITE
                                                     : LACKS_READ_AFTER_WRITE;
    const uint16_t index = first->access_class.clock_index;
    if (second->access_class.traits & lacking)
        return false;
    return index == second->access_class.clock_index || !second->issue_clock ||
           first->lag == MOST_LAG ||
           clock_is_after(second->issue_clock->times, index, first->time - first->lag);
}

static enum rule conflict_of_accumulates(const struct access_record *earlier,
                                         const struct access_record *later) {
    const struct access_class *a = &earlier->access_class;
    const struct access_class *b = &later->access_class;
    const bool differ = a->element != b->element || a->phase != b->phase;
    if (a->rank == b->rank)
        return differ && !are_applied_in_order(earlier, later) ? RULE_RACE_ACC_TYPE : NO_CONFLICT;
    if (differ)
        return RULE_RACE_ACC_TYPE;
    uint32_t traits = a->traits | b->traits;
    bool one_reads = a->reduction == REDUCE_NO_OP || b->reduction == REDUCE_NO_OP;
    return a->reduction == b->reduction || traits & IS_SWAP || (one_reads && !(traits & ASSERTS))
               ? NO_CONFLICT
               : RULE_INFO_ACCUMULATE_OPS;
}

/* A flag that has been read has arrived, though its writer may not know that yet. */
static bool may_have_seen(const struct access_class *reader, const struct access_class *flag) {
    bool is_update = flag->kind == RECORD_PUT || flag->kind == RECORD_ACCUMULATE;
    const bool could_be_flag = flag->traits & MAY_BE_FLAG || flag->kind == RECORD_ACCUMULATE;
    if (reader->traits & BY_PROGRAM)
        return reader->traits & (SEES_FLAG | (is_update ? FOLLOWS_FETCH : 0) |
                                 (could_be_flag ? IS_SAMPLED : 0)) &&
               flag->epoch == IN_PASSIVE_EPOCH && flag->rank != reader->rank;
    if (flag->traits & BY_PROGRAM)
        return reader->traits & POLLS_STORES && flag->rank != reader->rank;
    return flag->traits & MAY_BE_FLAG && flag->rank != reader->rank &&
           (reader->traits & SEES_FLAG || reader->kind == RECORD_LOAD);
}

static bool are_two_programs(const struct access_record *a, const struct access_record *b) {
    return is_by_program(a) && is_by_program(b) && a->access_class.rank != b->access_class.rank;
}

bool lacks_fences(const struct access_record *earlier, const struct access_record *later,
                  const tick *visible) {
    return are_two_programs(earlier, later) && earlier->access_class.kind == RECORD_STORE &&
           later->access_class.kind == RECORD_LOAD &&
           visible[fence_index_of(earlier->access_class.rank)] < earlier->time &&
           !clock_is_after_all(visible);
}

enum rule conflict_in_window(const struct access_record *earlier,
                             const struct access_record *later) {
    const struct access_class *a = &earlier->access_class;
    const struct access_class *b = &later->access_class;
    if (a->kind >= RECORD_SHARED_LOCK)
        return conflict_of_assertions(a, b);
    if (!record_writes(earlier) && !record_writes(later))
        return NO_CONFLICT;
    if (is_local(a->kind) && is_local(b->kind))
        return are_two_programs(earlier, later) ? RULE_RACE_SHARED_MEMORY : NO_CONFLICT;
    if (may_have_seen(a, b) || may_have_seen(b, a))
        return NO_CONFLICT;
    if (is_local(a->kind) || is_local(b->kind))
        return RULE_RACE_LOCAL;
    if (a->window != b->window)
        return RULE_RACE_OVERLAPPING_WINDOWS;
    return a->kind == RECORD_ACCUMULATE && b->kind == RECORD_ACCUMULATE
               ? conflict_of_accumulates(earlier, later)
               : RULE_RACE_RMA;
}

enum rule conflict_in_buffers(const struct access_record *earlier,
                              const struct access_record *later) {
    if ((!record_writes(earlier) && !record_writes(later)) ||
        (is_of_message(earlier) && is_of_message(later)))
        return NO_CONFLICT;
    const bool names_earlier =
        is_of_message(later) || (!is_of_message(earlier) && earlier->issued < later->issued);
    return record_writes(names_earlier ? earlier : later) ? RULE_RESULT_BUFFER_ACCESSED
                                                          : RULE_ORIGIN_BUFFER_MODIFIED;
}

enum rule conflict_with_buffer(const struct access_record *earlier,
                               const struct access_record *later) {
    const struct access_record *buffer = is_by_program(earlier) ? later : earlier;
    if (is_by_program(earlier) == is_by_program(later) ||
        (!record_writes(earlier) && !record_writes(later)))
        return NO_CONFLICT;
    return record_writes(buffer) ? RULE_RESULT_BUFFER_ACCESSED : RULE_ORIGIN_BUFFER_MODIFIED;
}

/* MPI_Win_complete is local, and only the target's wait ends an update there. */
static bool are_in_one_exposure(const struct access_record *earlier,
                                const struct access_record *later) {
    return later->exposure && earlier->exposure == later->exposure &&
           earlier->access_class.window == later->access_class.window && !is_by_program(earlier) &&
           (!is_by_program(later) || record_writes(earlier));
}

static bool has_result_before(const struct access_record *first,
                              const struct access_record *second) {
    return first->access_class.traits & HAS_RESULT && is_issued_after(second, first);
}

bool order_is_unknown(const struct access_record *earlier, const struct completed_access *later) {
    const struct access_record *record = &later->record;
    return record->issue_clock && !clock_is_after_all(record->issue_clock->times) &&
           earlier->access_class.clock_index == record->access_class.clock_index &&
           earlier->access_class.rank == record->access_class.rank &&
           earlier->time > later->share.acquired &&
           (earlier->time < later->share.since || earlier->thread != record->thread);
}

bool are_concurrent(const struct access_record *earlier, const struct access_record *later) {
    const struct access_class *a = &earlier->access_class;
    const struct access_class *b = &later->access_class;
    if (a->rank == b->rank) {
        if (earlier->issued == later->issued) /* two parts of one operation */
            return false;
        if (earlier->done > later->issued && later->done > earlier->issued)
            return true;
        if (a->clock_index == b->clock_index)
            return false;
    } else if (are_in_one_exposure(earlier, later)) {
        return !has_result_before(earlier, later) && !has_result_before(later, earlier);
    }
    return later->issue_clock && !is_issued_after(later, earlier) &&
           !is_issued_after(earlier, later);
}

bool are_kept_apart_by_locks(const struct access_class *a, const struct access_class *b) {
    return a->window == b->window && a->rank != b->rank && a->traits & b->traits & UNDER_LOCK &&
           (a->traits | b->traits) & UNDER_EXCLUSIVE_LOCK;
}

static bool is_after_in_process_time(const struct access_record *first,
                                     const struct access_record *second) {
    const struct access_class *own = &first->access_class;
    return second->issue_clock && has_process_times() &&
           second->issue_clock->times[clock_shape.first_process_time + own->rank] >= first->time &&
           second->issue_clock->times[own->clock_index] < first->time;
}

bool rests_on_threads(const struct access_record *earlier, const struct access_record *later) {
    if (!clock_shape.hides_atomics)
        return false;
    if (earlier->access_class.rank == later->access_class.rank)
        return earlier->done <= later->issued || later->done <= earlier->issued;
    return !are_in_one_exposure(earlier, later) &&
           (is_after_in_process_time(earlier, later) || is_after_in_process_time(later, earlier));
}
