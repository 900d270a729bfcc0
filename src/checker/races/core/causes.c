#include "checker/races/core/causes.h"

#include "checker/races/core/conflicts.h"

#include <stdarg.h>
#include <stdio.h>

static PRINTF(2, 3) void advise(struct cause *cause, const char *format, ...) {
    const size_t length = strlen(cause->hint);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause->hint + length, sizeof cause->hint - length, format, arguments);
    va_end(arguments);
}

/* Whether the program has put `other` after the issue of `operation`, which would then be in order
 * had it completed at once. A record in a shadow may keep only the sum of its clock. That is exact
 * for two ranks; with more it may take unrelated synchronisation for the operation's. */
static bool is_outlasted(const struct access_record *operation, const struct access_record *other) {
    const struct access_class *own = &operation->access_class;
    const uint16_t other_index = other->access_class.clock_index;
    if (is_by_program(operation) || operation->issued == operation->done ||
        own->kind >= RECORD_SHARED_LOCK)
        return false;
    if (own->rank == other->access_class.rank &&
        (own->clock_index == other_index || !(other->issue_clock || operation->issue_clock)))
        return operation->issued < other->issued;
    const tick issue_time = operation->time - operation->lag;
    if (other->issue_clock)
        return other->issue_clock->times[own->clock_index] >= issue_time;
    if (!operation->issue_clock || !operation->lag)
        return false;
    const uint32_t needed =
        knowledge_in(operation->issue_clock, other_index) +
        (uint32_t)(issue_time - operation->issue_clock->times[own->clock_index]);
    return (other->knowledge - needed) % (1U << KNOWLEDGE_BITS) < 1U << (KNOWLEDGE_BITS - 1);
}

static bool blames_flush(const struct access_record *operation, struct cause *cause) {
    if (operation->access_class.traits & FLUSHED_LOCALLY)
        advise(cause, "rank %d flushed only locally: MPI_Win_flush completes its %s at the target",
               operation->access_class.rank, call_of(operation));
    else if (operation->flushed_instead >= 0)
        advise(cause, "you flushed rank %d; the %s went to rank %d", operation->flushed_instead,
               call_of(operation), operation->went_to);
    return *cause->hint;
}

static void advise_completion(const struct access_record *operation,
                              const struct access_record *other, struct cause *cause) {
    const bool is_own = operation->access_class.rank == other->access_class.rank &&
                        operation->thread == other->thread;
    if (is_of_message(operation))
        advise(cause,
               "the %s uses its buffer until a wait or a test completes it: do that, and only then "
               "let the operation begin",
               call_of(operation));
    else if (operation->access_class.epoch == IN_FENCE_EPOCH)
        advise(cause,
               "the %s may take until the next fence%s: put another MPI_Win_fence between the two, "
               "on every rank",
               call_of(operation), is_own ? "" : ", whatever barrier or message comes first");
    else if (operation->access_class.epoch == IN_START_EPOCH)
        advise(cause,
               "operations in one exposure epoch have no order, since the %s may take until its "
               "target's MPI_Win_wait: give each access an epoch of its own",
               call_of(operation));
    else if (!blames_flush(operation, cause))
        advise(cause, "the %s to rank %d is still pending: complete it with MPI_Win_flush%s",
               call_of(operation), operation->went_to,
               is_own
                   ? " before the second access, since a lock does not order its own operations"
                   : ", and only then let the other side go on, by a barrier, a message or a flag");
}

static bool writes_back(const struct access_record *record) {
    return record->access_class.traits & FOLLOWS_GET;
}

/* Whether the access is from the put's own line, or from that of the get before it. */
static bool is_part_of_update(const struct access_record *access, const struct access_record *put) {
    return writes_back(put) && (have_one_site(access, put) ||
                                (access->access_class.kind == RECORD_GET &&
                                 (uint16_t)access->site.stack == put->access_class.phase));
}

/* For two accesses of different ranks or threads, neither of which waits for the other. */
static void advise_order(const struct access_record *a, const struct access_record *b,
                         struct cause *cause) {
    const struct access_class *operation = is_outside_rma(a) ? &b->access_class : &a->access_class;
    const bool is_local_race = is_outside_rma(a) || is_outside_rma(b);
    const bool has_one_epoch = is_local_race || a->access_class.epoch == b->access_class.epoch;
    const bool has_accumulate =
        a->access_class.kind == RECORD_ACCUMULATE || b->access_class.kind == RECORD_ACCUMULATE;
    if (has_accumulate && !is_local(a->access_class.kind) && !is_local(b->access_class.kind) &&
        a->access_class.rank != b->access_class.rank)
        advise(cause,
               "only accumulates are atomic with each other: read with MPI_Get_accumulate and "
               "MPI_NO_OP, write with MPI_Accumulate and the same operation, or order the two");
    else if (has_one_epoch && operation->epoch == IN_FENCE_EPOCH)
        advise(cause, "%s: put another MPI_Win_fence between them, on every rank",
               is_local_race
                   ? "between two fences, a rank must leave alone the bytes that others access"
                   : "operations between two fences have no order");
    else if (has_one_epoch && operation->epoch == IN_START_EPOCH)
        advise(cause, "%s",
               is_local_race ? "from MPI_Win_post until MPI_Win_wait, a rank must leave alone the "
                               "bytes that its origins access"
                             : "operations in one exposure epoch have no order, even after "
                               "MPI_Win_complete: give each an epoch of its own");
    else if (!has_one_epoch)
        advise(cause, "close the epoch of the first access, and then tell the other rank with a "
                      "message or a barrier");
    else if (a->access_class.rank == b->access_class.rank)
        advise(cause, "nothing orders the two threads: let one flush, and the other wait for it");
    else if (is_local_race)
        advise(
            cause,
            "lock this rank's own window for the access, with one of the two locks exclusive; or "
            "let the origin flush, and then order the two with a message or a barrier");
    else if ((writes_back(a) && (writes_back(b) || !record_writes(b))) ||
             (writes_back(b) && !record_writes(a)))
        advise(cause,
               "rank %d reads these bytes and writes them back, and another rank can come between: "
               "hold an exclusive lock from the MPI_Get to the MPI_Put, or on every rank use "
               "MPI_Fetch_and_op or MPI_Compare_and_swap",
               (writes_back(a) ? a : b)->access_class.rank);
    else
        advise(
            cause,
            "shared locks do not order origins: lock exclusively, or flush the first and then tell "
            "the other rank with a message or a barrier");
}

/* The frame that holds the buffer now was on the operation's stack, unless its function has
 * returned since. */
static bool has_outlived_function(const struct known_place *places, size_t count,
                                  uint64_t address) {
    const void *above = count > 1 && count < MAX_STACK
                            ? end_of_frame_holding((const void *)address).return_address
                            : NULL;
    for (size_t i = 1; above && i < count; i++)
        if (places[i].address == above || !places[i].address)
            return false;
    return above;
}

void find_cause_in_buffer(const struct access_record *buffer, uint64_t address,
                          struct cause *cause) {
    struct known_place places[MAX_STACK];
    const size_t count = shared_stack_places(buffer->site.stack, places);
    const bool is_fortran = count > 0 && places[0].address &&
                            callsite_is_in_fortran((struct callsite){.address = places[0].address});
    const enum record_epoch epoch = buffer->access_class.epoch;
    const char *completion = epoch == IN_FENCE_EPOCH ? "the next MPI_Win_fence"
                             : epoch == IN_START_EPOCH
                                 ? "MPI_Win_complete"
                                 : "an MPI_Win_flush_local, MPI_Win_flush or unlock of its target";
    *cause = (struct cause){.access = buffer};
    if (is_of_message(buffer)) {
        advise(cause,
               "the %s uses its buffer until a wait or a test completes it: do that first, or give "
               "the operation other memory",
               call_of(buffer));
        return;
    }
    if (buffer->thread == thread_id() && has_outlived_function(places, count, address))
        advise(
            cause,
            "the buffer is a local variable of a function that returned while the %s was pending: "
            "use memory that lasts until %s",
            call_of(buffer), completion);
    else if (epoch == IN_PASSIVE_EPOCH && blames_flush(buffer, cause))
        return;
    else if (record_writes(buffer))
        advise(cause, "the result is there only after %s: leave the buffer alone until then",
               completion);
    else
        advise(cause,
               "MPI may read the buffer until %s: leave it unchanged until then, or give each "
               "operation its own",
               completion);
    if (is_fortran)
        advise(cause, ". For an expression or an array section with gaps, the compiler passes a "
                      "temporary copy, "
                      "which is gone when the call returns: pass a contiguous variable");
}

void find_cause(enum rule rule, const struct access_record *earlier,
                const struct access_record *later, struct cause *cause) {
    *cause = (struct cause){0};
    if (rule != RULE_RACE_RMA && rule != RULE_RACE_LOCAL)
        return;
    if (is_outlasted(earlier, later))
        cause->access = earlier;
    else if (is_outlasted(later, earlier))
        cause->access = later;
    if (cause->access) {
        advise_completion(cause->access, cause->access == earlier ? later : earlier, cause);
        return;
    }
    advise_order(earlier, later, cause);
    if (is_part_of_update(earlier, later))
        cause->access = later;
    else if (is_part_of_update(later, earlier))
        cause->access = earlier;
}
