#include "checker/races/mpi/requests.h"

#include "checker/races/mpi/passive.h"

#include <stdlib.h>

/* A library may give one handle to all requests that are complete from the start. So a request is
 * known by its variable too; if that has changed, all with its handle are taken as complete. */
enum index { BY_HANDLE, BY_VARIABLE, INDICES };
enum { FIRST_BITS = 10 };

struct entry {
    MPI_Request handle;
    const MPI_Request *variable;
    uint64_t serial;
    uint32_t claimant; /* the thread that is in a wait or test for it, or 0 */
    struct followed followed;
    struct link {
        struct entry *next;
        struct entry **place;
    } links[INDICES];
};

static struct entry *first_buckets[INDICES << FIRST_BITS];
static struct entry **buckets = first_buckets; /* newest first; those of one index stand together */
static unsigned bucket_bits = FIRST_BITS;
static uint64_t serials;
static _Atomic uint64_t latest; /* 0 while there is none */
static size_t entry_count;

static struct entry **bucket_of(enum index index, MPI_Request handle, const MPI_Request *variable) {
    uint64_t key = (uintptr_t)handle + (index == BY_VARIABLE ? (uintptr_t)variable << 7 : 0);
    return &buckets[((size_t)index << bucket_bits) + hash_slot(key, bucket_bits)];
}

/* Each bucket parts into two neighbours, and keeps its order. Without memory, chains grow longer.
 */
static void double_buckets(void) {
    struct entry **old = buckets;
    const size_t count = (size_t)INDICES << bucket_bits;
    struct entry **doubled = calloc(2 * count, sizeof(void *));
    if (!doubled)
        return;
    buckets = doubled;
    bucket_bits++;
    for (size_t i = 0; i < count; i++) {
        const enum index index = i < count / INDICES ? BY_HANDLE : BY_VARIABLE;
        struct entry **ends[2] = {&buckets[2 * i], &buckets[2 * i + 1]};
        for (struct entry *entry = old[i], *next = NULL; entry; entry = next) {
            struct entry ***end =
                &ends[bucket_of(index, entry->handle, entry->variable) - &buckets[2 * i]];
            next = entry->links[index].next;
            entry->links[index] = (struct link){NULL, *end};
            **end = entry;
            *end = &entry->links[index].next;
        }
    }
    if (old != first_buckets)
        free((void *)old);
}

bool follow_request(const MPI_Request *request, const struct followed *followed) {
    struct entry *entry = malloc(sizeof *entry);
    if (!entry) {
        thread_assume_order(own_thread_state());
        return false;
    }
    if (entry_count >> bucket_bits)
        double_buckets();
    *entry = (struct entry){*request, request, ++serials, .followed = *followed};
    for (enum index index = 0; index < INDICES; index++) {
        struct entry **bucket = bucket_of(index, *request, request);
        entry->links[index] = (struct link){*bucket, bucket};
        if (*bucket)
            (*bucket)->links[index].place = &entry->links[index].next;
        *bucket = entry;
    }
    entry_count++;
    store_relaxed(latest, serials);
    return true;
}

void follow_new_request(const MPI_Request *request, const struct followed *followed) {
    races_enter();
    follow_request(request, followed);
    races_leave();
}

uint64_t requests_so_far(void) {
    return load_relaxed(latest);
}

static bool is_anothers(const struct entry *entry, uint64_t so_far) {
    /* A newer one has been given the handle since. */
    return entry->serial > so_far || (entry->claimant && entry->claimant != thread_id());
}

static struct entry *find(enum index index, MPI_Request handle, const MPI_Request *variable,
                          uint64_t so_far) {
    struct entry *entry = *bucket_of(index, handle, variable);
    while (entry && (entry->handle != handle || is_anothers(entry, so_far) ||
                     (index == BY_VARIABLE && entry->variable != variable)))
        entry = entry->links[index].next;
    return entry;
}

/* Operations may share a handle, so only its variable tells which is meant. */
void requests_claim(const MPI_Request *requests, int count) {
    thread_states_lock();
    for (const MPI_Request *each = requests; each < requests + count; each++) {
        struct entry *entry = find(BY_VARIABLE, *each, each, UINT64_MAX);
        if (entry || ((entry = find(BY_HANDLE, *each, NULL, UINT64_MAX)) &&
                      entry->followed.kind != FOLLOWS_OPERATION))
            entry->claimant = thread_id();
    }
    thread_states_unlock();
}

void requests_unclaim(const MPI_Request *requests, int count) {
    thread_states_lock();
    for (const MPI_Request *each = requests; each < requests + count; each++) {
        struct entry *entry = find(BY_VARIABLE, *each, each, UINT64_MAX);
        if (entry || (entry = find(BY_HANDLE, *each, NULL, UINT64_MAX)))
            entry->claimant = 0;
    }
    thread_states_unlock();
}

static struct followed take(struct entry *entry) {
    for (const struct link *link = entry->links; link < entry->links + INDICES; link++) {
        *link->place = link->next;
        if (link->next)
            link->next->links[link - entry->links].place = link->place;
    }
    if (--entry_count == 0)
        store_relaxed(latest, 0);
    struct followed followed = entry->followed;
    free(entry);
    return followed;
}

/* Without the guard. */
static void conclude(const struct followed *followed, const struct completion *done) {
    if (followed->kind == FOLLOWS_RECEIVE) {
        receive_finish(followed->receive, done->status);
        free(followed->receive);
    } else if (followed->kind == FOLLOWS_SYNCHRONOUS_SEND) {
        message_was_awaited(&followed->destination);
    } else if (followed->kind == FOLLOWS_COLLECTIVE) {
        piggyback_finish(followed->piggyback, done->call.call);
    } else {
        assume_order();
    }
}

void request_completed(const struct completion *done) {
    if (done->handle == MPI_REQUEST_NULL)
        return;
    struct thread_state *thread = races_enter();
    enum index index =
        find(BY_VARIABLE, done->handle, done->variable, done->so_far) ? BY_VARIABLE : BY_HANDLE;
    for (struct entry *entry = NULL;
         (entry = find(index, done->handle, done->variable, done->so_far));) {
        struct followed followed = take(entry);
        if (followed.kind == FOLLOWS_OPERATION) {
            complete_request(thread, followed.operation.window, followed.operation.target,
                             followed.operation.issued, done->call);
            continue;
        }
        races_leave();
        conclude(&followed, done);
        if (followed.kind == FOLLOWS_RECEIVE)
            return;
        thread = races_enter();
    }
    races_leave();
}

bool request_cancelled(MPI_Request handle) {
    races_enter();
    struct entry *entry = *bucket_of(BY_HANDLE, handle, NULL);
    while (entry && entry->handle != handle) /* Another thread may be waiting for it. */
        entry = entry->links[BY_HANDLE].next;
    bool is_receive = entry && entry->followed.kind == FOLLOWS_RECEIVE;
    if (is_receive)
        receive_doubt(entry->followed.receive);
    races_leave();
    return is_receive;
}

/* A collective's may not be freed, and an operation's stays pending until it is flushed. */
void request_abandoned(const MPI_Request *request) {
    races_enter();
    struct entry *entry = find(BY_VARIABLE, *request, request, UINT64_MAX);
    if (!entry && (entry = find(BY_HANDLE, *request, NULL, UINT64_MAX)) &&
        entry->followed.kind == FOLLOWS_OPERATION)
        entry = NULL;
    struct followed followed =
        entry ? take(entry) : (struct followed){FOLLOWS_THE_UNKNOWN, .piggyback = NULL};
    races_leave();
    if (followed.kind == FOLLOWS_RECEIVE) {
        receive_withdraw(followed.receive);
        free(followed.receive);
    }
}
