#include "checker/races/mpi/operations.h"

#include "checker/races/accesses/polling.h"
#include "checker/races/core/checksum.h"
#include "checker/races/core/known_sites.h"
#include "checker/races/mpi/clock_channel.h"
#include "checker/races/mpi/delivery.h"
#include "checker/races/mpi/message_accesses.h"
#include "checker/races/mpi/passive.h"
#include "checker/races/mpi/pending.h"
#include "checker/races/mpi/record_batches.h"
#include "checker/races/mpi/request_handles.h"
#include "checker/races/mpi/requests.h"
#include "checker/races/mpi/slots.h"
#include "checker/races/sampling/sampling.h"
#include "os/modules.h"
#include "state/operation.h"
#include "state/regions.h"
#include "state/types/datatype.h"

enum { EXACT_FLAGS = 64, FLAGS_PER_TICK = 256 };

/* An operation that will be followed if its call succeeds. */
struct issue {
    struct race_window *window;
    struct target *target; /* set after the call */
    struct callsite call;
    enum record_epoch epoch;
    struct transfer transfer;
    uint64_t at;   /* the address of its displacement */
    int64_t bytes; /* that it touches there */
    bool is_small; /* it could be a flag, or the polling of one */
};

static bool find_epoch(struct window *common, int target, enum record_epoch *epoch) {
    *epoch = lock_table_covers(&common->locks, target) ? IN_PASSIVE_EPOCH
             : window_start_covers(common, target)     ? IN_START_EPOCH
                                                       : IN_FENCE_EPOCH;
    return *epoch != IN_FENCE_EPOCH || load_relaxed(common->fence) >= FENCE_TENTATIVE;
}

INLINE struct address_range small_range(const struct issue *issue) {
    uint64_t first = issue->at + (uint64_t)issue->transfer.target.known->shape.true_lb;
    return (struct address_range){first, first + (uint64_t)issue->bytes};
}

INLINE bool is_of_integers(const struct issue *issue) {
    const struct datatype *basic = issue->transfer.target.known->basic;
    return basic && basic->group != GROUP_FLOATING && basic->group != GROUP_COMPLEX;
}

/* The bytes of a small operation that has no gaps, which then have keys of their own. */
INLINE struct flag flag_of(const struct issue *issue, bool is_atomic) {
    const struct datatype *type = issue->transfer.target.known;
    if (!issue->is_small || !type->map->is_dense ||
        (issue->transfer.target.count > 1 && type->shape.extent != type->shape.size))
        return (struct flag){0};
    const uint64_t size = is_atomic && type->basic ? (uint64_t)type->basic->shape.size : 0;
    return (struct flag){small_range(issue), size && size % KEY_BYTES == 0 ? size : KEY_BYTES};
}

static bool measure(struct issue *issue, const struct operation *operation) {
    struct window *common = issue->window->common;
    struct transfer *transfer = &issue->transfer;
    if (!window_has_rank(common, operation->target) ||
        !find_epoch(common, operation->target, &issue->epoch) ||
        operation_describe(operation, transfer) != MPI_SUCCESS)
        return false;
    int64_t unit = extent_of(&common->extents, operation->target)->unit;
    issue->at = issue->window->bases[operation->target] +
                (uint64_t)operation->displacement * (uint64_t)unit;
    issue->bytes = operation_fetches(operation) ? transfer->target.bytes : transfer->origin.bytes;
    issue->is_small = issue->epoch == IN_PASSIVE_EPOCH && issue->bytes <= LARGEST_FLAG;
    return issue->bytes && transfer->target.known->map && unit > 0;
}

/* A flag's clock has to be at its target before the flag is. */
static void release_if_flag(const struct issue *issue, const struct operation *operation) {
    struct race_window *window = issue->window;
    bool is_atomic = operation_accumulates(operation);
    if (!operation_sends(operation) ||
        !(issue->is_small ||
          (is_atomic && issue->epoch == IN_PASSIVE_EPOCH && is_of_integers(issue))))
        return;
    struct thread_state *thread = races_enter();
    struct target *target = target_in(window, operation->target);
    /* Not to advance the thread's time after each flag lets records merge, and spares releases. The
     * price is more order. */
    uint32_t written = known_site_of(issue->call)->flags_written++;
    if (written < EXACT_FLAGS || written % FLAGS_PER_TICK == 0)
        thread_publish(thread);
    if (target && release_flag(thread, window, target, flag_of(issue, is_atomic), is_atomic) &&
        !races.sees_all_loads && target->rank != window->common->rank)
        note_assumption_at(ASSUMED_FLAG, issue->call);
    if (is_shared(window))
        release_to_host(thread, window);
    races_leave();
}

/* Notes what to acquire once the fetch has completed. */
static void await_flags(const struct issue *issue, bool is_atomic) {
    struct target *target = issue->target;
    if (!issue->is_small && !(is_atomic && (feed || is_of_integers(issue))))
        return;
    target->fetches_stores = true;
    if (!is_atomic && !feed)
        return;
    const struct flag flag = flag_of(issue, is_atomic);
    for (unsigned i = 0; i < target->flag_count && i < FLAGS_KEPT; i++)
        if (memcmp(&target->flags[i], &flag, sizeof flag) == 0)
            return;
    if (flag.step && target->flag_count < FLAGS_KEPT)
        target->flags[target->flag_count++] = flag;
    else
        target->flag_count = FLAGS_KEPT + 1;
}

static unsigned traits_of(const struct issue *issue, const struct operation *operation,
                          const struct pending *pending) {
    struct race_window *window = issue->window;
    struct address_range bytes = small_range(issue);
    unsigned traits = operation->kind == COMPARE_AND_SWAP ? IS_SWAP : 0;
    if (operation_accumulates(operation) && window->has_same_op)
        traits |= ASSERTS;
    if (UNLIKELY(window->lacking_orders) && operation_accumulates(operation) &&
        !load_relaxed(window->common->extents.has_new_info))
        traits |= window->lacking_orders;
    if (issue->epoch == IN_START_EPOCH && operation_fetches(operation))
        traits |= HAS_RESULT;
    const tick round = own_thread_state()->clock[ROUND];
    if (operation->kind == PUT && window->last_got_from == operation->target &&
        window->last_got_round == round && issue->epoch == IN_PASSIVE_EPOCH &&
        memcmp(&window->last_got, &bytes, sizeof bytes) == 0)
        traits |= FOLLOWS_GET;
    if (operation->kind == GET) {
        window->last_got = bytes;
        window->last_got_from = operation->target;
        window->last_got_round = round;
        window->last_got_stack = pending->site.stack;
    } else if (operation_sends(operation)) {
        window->last_got.end = 0;
    }
    if (!issue->is_small)
        return traits;
    if ((window->was_synced && operation->target == window->common->rank) ||
        flag_set_overlaps(&issue->target->fetched_flags, bytes))
        traits |= SEES_FLAG;
    if (!operation_sends(operation) &&
        (!feed || operation_accumulates(operation) || known_site_of(issue->call)->code.is_python ||
         may_be_repeated((uintptr_t)site_code(site_place(issue->call.address)))))
        traits |= POLLS_STORES;
    return traits | (operation_sends(operation) ? MAY_BE_FLAG : 0);
}

/* Whether a fetch may show its process that a flag has arrived. Only loads and stores can then use
 * a whole array of flags, or one that a get has found, without a race of the fetch's own. */
static bool fetches_flags(const struct issue *issue, const struct operation *operation,
                          unsigned traits) {
    bool is_atomic = operation_accumulates(operation);
    if (!operation_fetches(operation) || issue->epoch != IN_PASSIVE_EPOCH)
        return false;
    if (is_atomic && issue->is_small)
        return true;
    if (!feed || (operation->target != issue->window->common->rank && !is_shared(issue->window)))
        return false;
    return is_atomic ? is_of_integers(issue) : traits & POLLS_STORES;
}

/* One side of an operation, on its way into a list run by run. */
struct operation_side {
    const struct issue *issue;
    struct known_site *site;
    struct pending pending;
    bool ends_locally;
    bool fetches_flags;
    int64_t bytes_left;
    uint64_t element_size; /* 0 if boundaries are of no account */
    struct address_range run;
};

/* Most buffers lie in a gap between windows that an earlier one has found. */
INLINE bool reaches_into_window(struct address_range bytes, bool is_result) {
    static struct gap {
        struct address_range bytes;
        uint64_t version;
    } gaps[2];
    struct gap *gap = &gaps[is_result];
    const uint64_t version = regions_begin_reading(own_regions);
    if (LIKELY(gap->version == version && gap->bytes.first <= bytes.first &&
               bytes.end <= gap->bytes.end))
        return false;
    if (regions_reach_into(bytes.first, bytes.end))
        return true;
    *gap = (struct gap){{bytes.first, regions_next_start(bytes.first)}, version};
    return false;
}

INLINE void add_run(struct operation_side *side) {
    const struct issue *issue = side->issue;
    struct pending *pending = &side->pending;
    pending->bytes.first = side->run.first;
    pending->bytes.end = side->run.end;
    if (side->run.first >= side->run.end || side->run.end > FIRST_WINDOW_ADDRESS)
        return;
    if (side->element_size)
        pending->phase = (uint16_t)(side->element_size & (side->element_size - 1)
                                        ? side->run.first % side->element_size
                                        : side->run.first & (side->element_size - 1));
    if (is_local(pending->kind))
        pending->is_in_window = reaches_into_window(side->run, pending->kind == RECORD_STORE);
    if (is_local(pending->kind))
        sampling_offer(side->site, side->run, pending->kind == RECORD_STORE);
    if (is_local(pending->kind) && UNLIKELY(pending_messages))
        compare_with_pending_messages(issue->window, pending);
    if (pending->kind == RECORD_LOAD && !gpu_runtime_is_loaded())
        pending->checksum = checksum_of(side->run);
    if (side->fetches_flags && !flag_set_add(&issue->target->fetched_flags, side->run))
        FORGET_AT(pending->site);
    pending_add(issue->window, issue->target, side->ends_locally, pending);
}

static bool visit_run(void *context, int64_t first, int64_t end) {
    struct operation_side *side = context;
    if (end - first > side->bytes_left)
        end = first + side->bytes_left;
    side->bytes_left -= end - first;
    if ((uint64_t)first != side->run.end) {
        add_run(side);
        side->run.first = (uint64_t)first;
    }
    side->run.end = (uint64_t)end;
    return side->bytes_left > 0;
}

INLINE void add_side(struct operation_side *side, const struct data *data, uint64_t at,
                     int64_t bytes) {
    side->run = (struct address_range){at, at + (uint64_t)bytes};
    if (!data->flat) {
        int64_t bounds[2];
        struct piece row = datatype_row(data->known, (int64_t)at, data->count);
        side->run = (struct address_range){0};
        side->bytes_left = bytes;
        if (data->known->map && piece_bounds(&row, &bounds[0], &bounds[1]))
            piece_walk(&row, visit_run, side);
    }
    add_run(side);
}

static void add_buffers(struct operation_side *side, const struct operation *operation) {
    const struct transfer *transfer = &side->issue->transfer;
    side->ends_locally = true;
    side->pending.kind = RECORD_LOAD;
    if (transfer->origin.bytes > 0)
        add_side(side, &transfer->origin, (uintptr_t)transfer->origin.address,
                 transfer->origin.bytes);
    if (operation->kind == COMPARE_AND_SWAP)
        add_side(side, &transfer->origin, (uintptr_t)operation->compare, transfer->origin.bytes);
    side->pending.kind = RECORD_STORE;
    side->pending.checksum = 0;
    if (operation_fetches(operation))
        add_side(side, &transfer->result, (uintptr_t)transfer->result.address, side->issue->bytes);
}

static void add_target(struct operation_side *side, const struct operation *operation) {
    const struct issue *issue = side->issue;
    const struct datatype *basic = issue->transfer.target.known->basic;
    struct pending *pending = &side->pending;
    side->ends_locally = operation_fetches(operation);
    pending->is_in_window = false;
    pending->checksum = 0;
    pending->is_requested &= side->ends_locally;
    pending->traits = (uint16_t)traits_of(issue, operation, pending);
    if (pending->traits & FOLLOWS_GET)
        pending->phase = (uint16_t)issue->window->last_got_stack;
    side->fetches_flags = fetches_flags(issue, operation, pending->traits);
    pending->kind = operation->kind == PUT ? RECORD_PUT : RECORD_GET;
    if (operation_accumulates(operation)) {
        pending->kind = RECORD_ACCUMULATE;
        pending->reduction =
            (uint8_t)(operation->kind == COMPARE_AND_SWAP ? REDUCE_REPLACE
                                                          : reduction_of(operation->op));
        pending->element = (uint8_t)(basic ? basic->element : ELEMENT_OPAQUE);
        side->element_size = basic ? basic->flat_size : 0;
    }
    add_side(side, &issue->transfer.target, issue->at, issue->bytes);
}

static void follow(struct thread_state *thread, const struct issue *issue,
                   const struct operation *operation, MPI_Request *request, bool shares_handle) {
    struct race_window *window = issue->window;
    if (issue->epoch == IN_PASSIVE_EPOCH && UNLIKELY(!issue->target->lock.holds) &&
        window->all.holds)
        join_lock_all(window, issue->target);
    struct operation_side side;
    side.issue = issue;
    side.site = known_site_of(issue->call);
    side.element_size = 0;
    side.fetches_flags = false;
    pending_begin(&side.pending, thread, issue->call, RECORD_LOAD, issue->epoch);
    side.pending.is_requested = request;
    if (LIKELY(side.pending.issue_clock)) {
        add_buffers(&side, operation);
        add_target(&side, operation);
        snapshot_drop(side.pending.issue_clock);
    } else {
        FORGET_AT(side.pending.site);
    }
    if (operation_fetches(operation) && issue->epoch == IN_PASSIVE_EPOCH)
        await_flags(issue, operation_accumulates(operation));
    const struct followed followed = {
        FOLLOWS_OPERATION,
        .operation = {window->common->id, operation->target, side.pending.issued}};
    if (UNLIKELY(shares_handle))
        note_assumption_at(ASSUMED_SHARED_HANDLE, issue->call);
    /* To end the request now can only add order. */
    if (request && (shares_handle || !follow_request(request, &followed)))
        complete_request(thread, window->common->id, operation->target, side.pending.issued,
                         issue->call);
    if (UNLIKELY(window->spans_hosts) && side.pending.issued % FLAGS_PER_TICK < 2)
        clock_channel_collect();
    batches_exchange_if_due();
}

int observe_operation(struct call_context *call) {
    struct issue issue;
    issue.window = race_window_of(call);
    if (!issue.window || !measure(&issue, call->operation))
        return call_proceed(call);
    issue.call = site_of(call);
    release_if_flag(&issue, call->operation);
    int error = call_proceed(call);
    MPI_Request *request = ARGUMENT_OR(call, MPI_Request *, request, NULL);
    const bool shares_handle = request && error == MPI_SUCCESS && !ensure_own_handle(request);
    struct thread_state *thread = races_enter();
    if (LIKELY(error == MPI_SUCCESS &&
               (issue.target = target_in(issue.window, call->operation->target))))
        follow(thread, &issue, call->operation, request, shares_handle);
    races_leave();
    return error;
}
