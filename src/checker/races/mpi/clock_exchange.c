#include "checker/races/mpi/clock_exchange.h"

#include "checker/races/mpi/clock_channel.h"
#include "checker/races/mpi/comms.h"
#include "checker/races/mpi/delivery.h"
#include "checker/races/mpi/pending.h"
#include "checker/races/mpi/record_batches.h"
#include "state/message_buffers.h"
#include "util/spin.h"

#include <stdlib.h>
#include <utlist.h>

/* Before the clock is sent in an exchange among that many ranks. */
static void prepare(struct thread_state *thread, int ranks) {
    if (ranks == job.size && (pending_count || thread_states.alive > 1)) {
        thread->clock[UNSETTLED_IN] = thread->clock[ROUND] + 1;
        thread_note_change(thread);
    }
}

/* After all their clocks are acquired. Returns whether every access of the job is now settled. */
static bool conclude(struct thread_state *thread, int ranks) {
    static tick settled[FIRST_CLOCK_INDEX + MOST_CLOCK_ENTRIES];
    if (ranks != job.size)
        return false;
    bool has_settled = thread->clock[UNSETTLED_IN] <= thread->clock[ROUND];
    if (has_settled) {
        clock_copy(settled, thread->clock);
        settled_clock = settled;
        flag_sets_expire();
    }
    thread->clock[ROUND]++;
    thread_note_change(thread);
    return has_settled;
}

struct clock_message *await_clock_from(int from, uint64_t channel, enum window_tag tag,
                                       uint64_t timeout_ns) {
    const struct label label = {channel, .tag = tag};
    struct wait_timer timer = {0};
    for (bool is_late = false;; is_late = clock_channel_wait(&timer) >= timeout_ns) {
        struct clock_message *message = clock_channel_message(from, &label, 0);
        if (message || is_late)
            return message;
        if (busy_queues)
            batches_send_evenly();
    }
}

/* By dissemination: after each step a rank has the clocks of twice as many. */
static void exchange(struct thread_state *thread, const struct rank_map *rank_map, int rank,
                     uint64_t channel) {
    int size = rank_map->count;
    for (int distance = 1; distance < size; distance *= 2) {
        int from = rank_map_at(rank_map, (rank - distance + size) % size);
        clock_channel_send_clock(rank_map_at(rank_map, (rank + distance) % size),
                                 (struct label){channel, .tag = TAG_CLOCK_EXCHANGE}, thread);
        struct clock_message *message = NULL;
        while (!message)
            message = await_clock_from(from, channel, TAG_CLOCK_EXCHANGE, CLOCK_TIMEOUT);
        thread_acquire(thread, message->times);
        clock_channel_discard(from, message);
    }
}

/* Returns once the accesses that these ranks have sent each other are compared. The second exchange
 * keeps a rank from ending the job while another is still reporting. */
static void settle_batches(struct thread_state *thread, const struct rank_map *rank_map, int rank,
                           uint64_t channel) {
    struct wait_timer timer = {0};
    for (int member = 0; busy_queues && member < rank_map->count; member++)
        while (!batches_send_evenly() && !batches_have_reached(rank_map_at(rank_map, member)))
            clock_channel_wait(&timer);
    exchange(thread, rank_map, rank, channel);
    exchange(thread, rank_map, rank, channel);
}

bool exchange_clocks_on_window(struct thread_state *thread, struct race_window *window) {
    prepare(thread, window->rank_map.count);
    thread_publish(thread);
    if (window->spans_hosts)
        settle_batches(thread, &window->rank_map, window->common->rank, window->common->id);
    else
        exchange(thread, &window->rank_map, window->common->rank, window->common->id);
    return conclude(thread, window->rank_map.count);
}

/* Follows a collective call of the program's on its communicator, with the same flow of data. */
struct piggyback {
    MPI_Request request;
    int sources;
    int ranks; /* how many take part, if all learn of each other before they go on; or else 0 */
    struct piggyback *next; /* among the late ones */
    /* The own clock, then those of the sources. Each has one more word, which says whether record
     * batches are under way. */
    tick words[];
};

static int words_per_clock(void) {
    return clock_shape.width + 1;
}

static MPI_Op join;

static void join_times(void *from, void *into, int *count, MPI_Datatype *type) {
    (void)type;
    const tick *others = from;
    tick *times = into;
    for (int i = 0, end = *count; i < end; i++)
        times[i] = others[i] > times[i] ? others[i] : times[i];
}

/* For MPI_MAX, MPICH takes 128 KiB of the stack, which the program's own call may not need. */
bool piggybacks_start(void) {
    return library.Op_create(join_times, true, &join) == MPI_SUCCESS;
}

static void launch(struct piggyback *piggyback, const struct call_context *call) {
    const enum data_flow flow = INFO_OF(call)->flow;
    const int root = ARGUMENT_OR(call, int, root, 0);
    const bool blocks = !HAS_ROLE(call, request);
    MPI_Comm comm = ARGUMENT_OF(call, MPI_Comm, comm);
    const int count = words_per_clock();
    tick *own = piggyback->words;
    tick *got = own + count;
#define EITHER(name, later_name, ...)                                                              \
    (blocks ? library.name(__VA_ARGS__, comm)                                                      \
            : library.later_name(__VA_ARGS__, comm, &piggyback->request))
    if (flow == FLOW_AMONG_ALL)
        EITHER(Allreduce, Iallreduce, own, got, count, MPI_INT64_T, join);
    else if (flow == FLOW_FROM_ROOT)
        EITHER(Bcast, Ibcast, memcpy(got, own, clock_bytes()), count, MPI_INT64_T, root);
    else if (flow == FLOW_TO_ROOT)
        EITHER(Reduce, Ireduce, own, got, count, MPI_INT64_T, join, root);
    else if (flow == FLOW_PREFIX)
        EITHER(Scan, Iscan, own, got, count, MPI_INT64_T, join);
    else
        EITHER(Neighbor_allgather, Ineighbor_allgather, own, count, MPI_INT64_T, got, count,
               MPI_INT64_T);
#undef EITHER
}

struct piggyback *piggyback_begin(const struct call_context *call, const struct comm *comm) {
    int sources = INFO_OF(call)->flow == FLOW_NEIGHBOURS
                      ? neighbour_count(ARGUMENT_OF(call, MPI_Comm, comm), comm->rank, INCOMING)
                      : 1;
    /* calloc would pass by the allocator's thread cache. */
    const size_t clock_size = (size_t)words_per_clock() * sizeof(tick);
    struct piggyback *piggyback = malloc(sizeof *piggyback + (size_t)(1 + sources) * clock_size);
    if (!piggyback)
        job_out_of_memory();
    *piggyback = (struct piggyback){MPI_REQUEST_NULL, .sources = sources};
    memset(piggyback->words + words_per_clock(), 0, (size_t)sources * clock_size);
    if (INFO_OF(call)->flow == FLOW_AMONG_ALL && !comm->is_inter && !HAS_ROLE(call, request))
        piggyback->ranks = comm->rank_map.count;
    struct thread_state *thread = races_enter();
    batches_exchange_if_due();
    prepare(thread, piggyback->ranks);
    thread_publish(thread);
    clock_copy(piggyback->words, thread->clock);
    piggyback->words[clock_shape.width] = piggyback->ranks && (batches_have_grown || busy_queues);
    batches_have_grown &= !piggyback->ranks;
    races_leave();
    launch(piggyback, call);
    return piggyback;
}

static void acquire_clocks(struct thread_state *thread, const struct piggyback *piggyback) {
    for (size_t i = 1; i <= (size_t)piggyback->sources; i++)
        thread_acquire(thread, piggyback->words + i * (size_t)words_per_clock());
}

void piggyback_run(const struct call_context *call, const struct comm *comm) {
    struct piggyback *piggyback = piggyback_begin(call, comm);
    struct thread_state *thread = races_enter();
    acquire_clocks(thread, piggyback);
    if (piggyback->ranks && channel_of(comm) && piggyback->words[2 * words_per_clock() - 1])
        settle_batches(thread, &comm->rank_map, comm->rank, channel_of(comm));
    if (conclude(thread, piggyback->ranks))
        delivery_retire();
    races_leave();
    free(piggyback);
}

/* The piggybacks that had not ended when the program's call did. */
static struct piggyback *late_piggybacks;

static bool has_ended(struct piggyback *piggyback) {
    int is_done = false;
    library.Test(&piggyback->request, &is_done, MPI_STATUS_IGNORE);
    return is_done;
}

/* The program's call may be complete though some rank has not begun it, and waits for this one. */
static bool ends_soon(struct piggyback *piggyback) {
    static _Atomic bool has_timed_out;
    const uint64_t deadline = now_ns() + (has_timed_out ? MILLISECOND : SECOND);
    for (unsigned spins = 0; !has_ended(piggyback); spin_or_yield(&spins)) {
        if (now_ns() > deadline) {
            has_timed_out = true;
            return false;
        }
    }
    return true;
}

static void free_late_piggybacks(void) {
    for (struct piggyback *each = late_piggybacks, *next = NULL; each; each = next) {
        next = each->next;
        if (has_ended(each)) {
            LL_DELETE(late_piggybacks, each);
            free(each);
        }
    }
}

void piggyback_finish(struct piggyback *piggyback, enum call completer) {
    if (completer == CALL_Wait || completer == CALL_Waitall)
        library.Wait(&piggyback->request, MPI_STATUS_IGNORE);
    bool is_done = piggyback->request == MPI_REQUEST_NULL || ends_soon(piggyback);
    struct thread_state *thread = races_enter();
    if (is_done) {
        acquire_clocks(thread, piggyback);
        free(piggyback);
    } else {
        thread_assume_order(thread);
        free_late_piggybacks();
        LL_PREPEND(late_piggybacks, piggyback);
    }
    races_leave();
}

void piggybacks_end(void) {
    while (late_piggybacks)
        free_late_piggybacks();
    library.Op_free(&join);
}
