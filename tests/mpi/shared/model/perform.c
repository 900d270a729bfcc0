#include "shared/model/perform.h"

#if MPI_VERSION >= 4
#define CALL(name, ...) (o->with_large_counts ? name##_c(__VA_ARGS__) : name(__VA_ARGS__))
#else
#define CALL(name, ...) name(__VA_ARGS__)
#endif
#define ISSUE(name, request_name, ...)                                                             \
    (o->with_request ? CALL(request_name, __VA_ARGS__, win, request) : CALL(name, __VA_ARGS__, win))
#define LOCAL(side) (side).address, (side).count, (side).type
#define REMOTE o->target, o->displacement, o->remote.count, o->remote.type

struct side {
    void *address;
    int count;
    MPI_Datatype type;
};

static struct side side_of(struct buffer *buffer, bool from_bottom) {
    struct side side = {&buffer->bytes[REACH], buffer->layout.count, buffer->layout.type};
    if (from_bottom) {
        MPI_Aint address = 0;
        MPI_Get_address(side.address, &address);
        side = (struct side){.address = MPI_BOTTOM, .count = 1};
        MPI_Type_create_hindexed(1, &buffer->layout.count, &address, buffer->layout.type,
                                 &side.type);
        MPI_Type_commit(&side.type);
    }
    return side;
}

static void issue(struct operation *o, MPI_Request *request) {
    struct side source = side_of(&o->source, o->from_bottom);
    struct side result = side_of(&o->result, o->from_bottom);
    MPI_Op op = mpi_op(o->op);
    if (o->after_flush)
        MPI_Win_flush(o->target, win);
    if (o->call == PUT)
        ISSUE(MPI_Put, MPI_Rput, LOCAL(source), REMOTE);
    else if (o->call == GET)
        ISSUE(MPI_Get, MPI_Rget, LOCAL(result), REMOTE);
    else if (o->call == ACCUMULATE)
        ISSUE(MPI_Accumulate, MPI_Raccumulate, LOCAL(source), REMOTE, op);
    else if (o->call == GET_ACCUMULATE)
        ISSUE(MPI_Get_accumulate, MPI_Rget_accumulate, LOCAL(source), LOCAL(result), REMOTE, op);
    else if (o->call == FETCH_AND_OP)
        MPI_Fetch_and_op(source.address, result.address, o->base, o->target, o->displacement, op,
                         win);
    else
        MPI_Compare_and_swap(source.address, o->compare, result.address, o->base, o->target,
                             o->displacement, win);
    release_type(source.type, o->source.layout.type);
    release_type(result.type, o->result.layout.type);
    release_types(o);
}

enum { EVERY_TARGET = -1 };

static void issue_to(struct plan *plan, int target) {
    MPI_Request requests[MAX_OPERATIONS];
    MPI_Status statuses[MAX_OPERATIONS];
    for (int i = 0; i < plan->count; i++) {
        struct operation *o = &plan->operations[i];
        requests[i] = MPI_REQUEST_NULL;
        if (o->origin == rank && (target == EVERY_TARGET || o->target == target))
            issue(o, &requests[i]);
    }
    MPI_Waitall(plan->count, requests, statuses);
}

static MPI_Group partners(const struct plan *plan, bool as_origin) {
    int members[MAX_RANKS], count = 0;
    MPI_Group group;
    for (int other = ranks - 1; other >= 0; other--)
        if (as_origin ? plan->reaches[rank][other] : plan->reaches[other][rank])
            members[count++] = other;
    MPI_Group_incl(everyone(), count, members, &group);
    return group;
}

static void under_pscw(struct plan *plan) {
    const int assertion = plan->with_assertions ? MPI_MODE_NOCHECK : 0;
    MPI_Win_post(partners(plan, false), assertion, win);
    if (plan->with_assertions)
        MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_start(partners(plan, true), assertion, win);
    issue_to(plan, EVERY_TARGET);
    MPI_Win_complete(win);
    MPI_Win_wait(win);
}

static void under_locks(struct plan *plan) {
    const bool shared = plan->epoch == SHARED_LOCK;
    const int assertion = shared && plan->with_assertions ? MPI_MODE_NOCHECK : 0;
    for (int target = 0; target < ranks; target++) {
        if (!plan->reaches[rank][target])
            continue;
        MPI_Win_lock(shared ? MPI_LOCK_SHARED : MPI_LOCK_EXCLUSIVE, target, assertion, win);
        issue_to(plan, target);
        if (!plan->with_several_locks)
            MPI_Win_unlock(target, win);
    }
    for (int target = 0; plan->with_several_locks && target < ranks; target++)
        if (plan->reaches[rank][target])
            MPI_Win_unlock(target, win);
}

void perform(struct plan *plan) {
    for (int i = 0; i < plan->count; i++)
        if (plan->operations[i].origin != rank)
            release_types(&plan->operations[i]);
    if (plan->epoch == FENCE) {
        MPI_Win_fence(plan->with_assertions ? MPI_MODE_NOPRECEDE : 0, win);
        issue_to(plan, EVERY_TARGET);
        MPI_Win_fence(plan->with_assertions ? MPI_MODE_NOSUCCEED : 0, win);
    } else if (plan->epoch == PSCW) {
        under_pscw(plan);
    } else if (plan->epoch != LOCK_ALL) {
        under_locks(plan);
    } else {
        MPI_Win_lock_all(plan->with_assertions ? MPI_MODE_NOCHECK : 0, win);
        issue_to(plan, EVERY_TARGET);
        MPI_Win_unlock_all(win);
    }
}
