/* Collective calls. Each is followed by a twin that has the same flow of data, and carries clocks.
 */
#include "checker/races/mpi/clock_exchange.h"
#include "checker/races/mpi/delivery.h"
#include "checker/races/mpi/record_batches.h"
#include "checker/races/mpi/requests.h"
#include "os/clock.h"
#include "util/spin.h"

enum flow { AMONG_ALL, FROM_ROOT, TO_ROOT, UPWARDS, FROM_NEIGHBOURS };

INLINE enum flow flow_of(enum call call) {
#define IN_ALL_FORMS(name, later_name)                                                             \
    case CALL_##name:                                                                              \
    case CALL_##name##_c:                                                                          \
    case CALL_##later_name:                                                                        \
    case CALL_##later_name##_c:
    /* clang-format off */
    switch (call) {
    IN_ALL_FORMS(Bcast, Ibcast)
    IN_ALL_FORMS(Scatter, Iscatter)
    IN_ALL_FORMS(Scatterv, Iscatterv)
        return FROM_ROOT;
    IN_ALL_FORMS(Reduce, Ireduce)
    IN_ALL_FORMS(Gather, Igather)
    IN_ALL_FORMS(Gatherv, Igatherv)
        return TO_ROOT;
    IN_ALL_FORMS(Scan, Iscan)
    IN_ALL_FORMS(Exscan, Iexscan)
        return UPWARDS;
    IN_ALL_FORMS(Neighbor_allgather, Ineighbor_allgather)
    IN_ALL_FORMS(Neighbor_allgatherv, Ineighbor_allgatherv)
    IN_ALL_FORMS(Neighbor_alltoall, Ineighbor_alltoall)
    IN_ALL_FORMS(Neighbor_alltoallv, Ineighbor_alltoallv)
    IN_ALL_FORMS(Neighbor_alltoallw, Ineighbor_alltoallw)
        return FROM_NEIGHBOURS;
    default:
        return AMONG_ALL;
    }
    /* clang-format on */
}

/* Its own clock, and then those that it gets. Each has one more word: whether freight is about. */
struct piggyback {
    MPI_Request request;
    int sources;
    struct piggyback *next_late;
    tick words[];
};

static int words_per_clock(void) {
    return clock_shape.width + 1;
}

static int count_sources(MPI_Comm comm, int rank) {
    int topology = MPI_UNDEFINED;
    int count = 0;
    library.Topo_test(comm, &topology);
    if (topology == MPI_CART) {
        library.Cartdim_get(comm, &count);
        return 2 * count;
    }
    if (topology == MPI_GRAPH)
        library.Graph_neighbors_count(comm, rank, &count);
    else if (topology == MPI_DIST_GRAPH)
        library.Dist_graph_neighbors_count(comm, &count, &(int){0}, &(int){0});
    return count;
}

static MPI_Op join;

static void join_times(void *from, void *into, int *count, MPI_Datatype *type) {
    (void)type;
    const tick *news = from;
    tick *times = into;
    for (int i = 0, end = *count; i < end; i++)
        times[i] = news[i] > times[i] ? news[i] : times[i];
}

/* For MPI_MAX, MPICH takes 128 KiB of the stack, which the program's own call may not need. */
bool piggybacks_start(void) {
    return library.Op_create(join_times, true, &join) == MPI_SUCCESS;
}

static void launch(struct piggyback *piggyback, enum flow flow, int root, MPI_Comm comm,
                   bool blocks) {
    const int count = words_per_clock();
    tick *own = piggyback->words;
    tick *got = own + count;
#define EITHER(name, later_name, ...)                                                              \
    (blocks ? library.name(__VA_ARGS__, comm)                                                      \
            : library.later_name(__VA_ARGS__, comm, &piggyback->request))
    if (flow == AMONG_ALL)
        EITHER(Allreduce, Iallreduce, own, got, count, MPI_INT64_T, join);
    else if (flow == FROM_ROOT)
        EITHER(Bcast, Ibcast, memcpy(got, own, clock_bytes()), count, MPI_INT64_T, root);
    else if (flow == TO_ROOT)
        EITHER(Reduce, Ireduce, own, got, count, MPI_INT64_T, join, root);
    else if (flow == UPWARDS)
        EITHER(Scan, Iscan, own, got, count, MPI_INT64_T, join);
    else
        EITHER(Neighbor_allgather, Ineighbor_allgather, own, count, MPI_INT64_T, got, count,
               MPI_INT64_T);
#undef EITHER
}

/* `ranks` is that of a meeting, or 0. */
static struct piggyback *make_piggyback(const struct route *route, enum flow flow, MPI_Comm comm,
                                        int ranks) {
    int sources = flow == FROM_NEIGHBOURS ? count_sources(comm, route->rank) : 1;
    struct piggyback *piggyback = calloc(
        1, sizeof *piggyback + (size_t)(1 + sources) * (size_t)words_per_clock() * sizeof(tick));
    if (!piggyback)
        job_out_of_memory();
    piggyback->request = MPI_REQUEST_NULL;
    piggyback->sources = sources;
    struct thread_state *thread = races_enter();
    clock_exchange_prepare(thread, ranks);
    thread->is_published = true;
    clock_copy(piggyback->words, thread->clock);
    piggyback->words[clock_shape.width] = ranks && (batches_take_news() || busy_queues);
    races_leave();
    return piggyback;
}

static void hear_piggyback(struct thread_state *thread, const struct piggyback *piggyback) {
    for (size_t i = 1; i <= (size_t)piggyback->sources; i++)
        thread_acquire(thread, piggyback->words + i * (size_t)words_per_clock());
}

static struct piggyback *late_piggybacks;

static bool has_ended(struct piggyback *piggyback) {
    int is_done = false;
    library.Test(&piggyback->request, &is_done, MPI_STATUS_IGNORE);
    return is_done;
}

/* The program's call may be complete though some rank has not begun it, and waits for this one. */
static bool ends_soon(struct piggyback *piggyback) {
    static _Atomic bool has_waited_in_vain;
    const uint64_t deadline = now_ns() + (has_waited_in_vain ? MILLISECOND : SECOND);
    for (unsigned spins = 0; !has_ended(piggyback); spin_or_yield(&spins)) {
        if (now_ns() > deadline) {
            has_waited_in_vain = true;
            return false;
        }
    }
    return true;
}

static void free_late_piggybacks(void) {
    for (struct piggyback **place = &late_piggybacks; *place;) {
        struct piggyback *piggyback = *place;
        if (has_ended(piggyback)) {
            *place = piggyback->next_late;
            free(piggyback);
        } else {
            place = &piggyback->next_late;
        }
    }
}

void piggyback_finish(struct piggyback *piggyback, enum call completer) {
    if (completer == CALL_Wait || completer == CALL_Waitall)
        library.Wait(&piggyback->request, MPI_STATUS_IGNORE);
    bool is_done = piggyback->request == MPI_REQUEST_NULL || ends_soon(piggyback);
    struct thread_state *thread = races_enter();
    if (is_done) {
        hear_piggyback(thread, piggyback);
        free(piggyback);
    } else {
        thread_assume_order(thread);
        free_late_piggybacks();
        piggyback->next_late = late_piggybacks;
        late_piggybacks = piggyback;
    }
    races_leave();
}

void piggybacks_end(void) {
    while (late_piggybacks)
        free_late_piggybacks();
    library.Op_free(&join);
}

static void send_batches(void) {
    races_enter();
    if (busy_queues)
        batches_send();
    races_leave();
}

static NOINLINE void follow_blocking(enum flow flow, int root, MPI_Comm comm) {
    const struct route *route = route_of(comm);
    if (!route || route->is_foreign) {
        assume_order();
        return;
    }
    int ranks = flow == AMONG_ALL && !route->is_inter ? route->peers.count : 0;
    struct piggyback *piggyback = make_piggyback(route, flow, comm, ranks);
    launch(piggyback, flow, root, comm, true);
    struct thread_state *thread = races_enter();
    hear_piggyback(thread, piggyback);
    if (ranks && route->channel && piggyback->words[2 * words_per_clock() - 1])
        settle_batches(thread, &route->peers, route->rank, route->channel);
    if (clock_exchange_conclude(thread, ranks))
        delivery_retire();
    races_leave();
    free(piggyback);
}

static NOINLINE void follow_nonblocking(enum flow flow, int root, MPI_Comm comm,
                                        const MPI_Request *request) {
    const struct route *route = route_of(comm);
    struct piggyback *piggyback =
        route && !route->is_foreign ? make_piggyback(route, flow, comm, 0) : NULL;
    if (piggyback)
        launch(piggyback, flow, root, comm, false);
    follow_new_request(request,
                       &(struct followed){piggyback ? FOLLOWS_COLLECTIVE : FOLLOWS_THE_UNKNOWN,
                                          .piggyback = piggyback});
}

#define INNER(name, arity) wrap_##name(REPEAT_##arity(ARGUMENT))
/* From the last, at 1. A root stands just before the communicator. */
#define FROM_END(arity, place) ((word[]){0, REPEAT_##arity(ARGUMENT)})[(arity) + 1 - (place)]

/* To the watchdog, a wait in the twin is one in the call itself. */
#define BLOCKING(name, arity, comm, root)                                                          \
    word racing_##name(PARAMETERS(arity)) {                                                        \
        RACING_OR(INNER(name, arity));                                                             \
        send_batches();                                                                            \
        int error = (int)INNER(name, arity);                                                       \
        if (error == MPI_SUCCESS) {                                                                \
            struct activity *activity = enter_call(IN_DEPENDENCIES, CALL_##name, 0, 1);            \
            follow_blocking(flow_of(CALL_##name), (int)(root), (MPI_Comm)(comm));                  \
            activity_leave(activity, 0);                                                           \
        }                                                                                          \
        return (word)error;                                                                        \
    }
#define COLLECTIVE(name, arity) BLOCKING(name, arity, FROM_END(arity, 1), FROM_END(arity, 2))
#define CONSTRUCTOR(name, arity) BLOCKING(name, arity, argument1, 0)
BLOCKING_COLLECTIVES(COLLECTIVE)
COMM_CONSTRUCTORS(CONSTRUCTOR)

#define NONBLOCKING(name, arity)                                                                   \
    word racing_##name(PARAMETERS(arity)) {                                                        \
        RACING_OR(INNER(name, arity));                                                             \
        send_batches();                                                                            \
        int error = (int)INNER(name, arity);                                                       \
        if (error == MPI_SUCCESS)                                                                  \
            follow_nonblocking(flow_of(CALL_##name), (int)FROM_END(arity, 3),                      \
                               (MPI_Comm)FROM_END(arity, 2), (const void *)FROM_END(arity, 1));    \
        return (word)error;                                                                        \
    }
NONBLOCKING_COLLECTIVES(NONBLOCKING)
