#include "state/comms.h"

#include "state/traffic.h"

#include <stdlib.h>

enum { FREED_KEPT = 64 };

struct handle_map known_comms;

static pthread_mutex_t freed_mutex = PTHREAD_MUTEX_INITIALIZER;
static struct comm *freed[FREED_KEPT];
static unsigned freed_count;
static _Atomic bool has_overflowed; /* some record is beyond the slots of the map */

struct comm *comm_search(uintptr_t handle) {
    return load_relaxed(has_overflowed) ? handle_map_search(&known_comms, handle)
                                        : handle_map_recall(&known_comms, handle);
}

struct comm *comm_add(uintptr_t handle, uint64_t id, struct rank_map rank_map, int rank) {
    struct comm *comm = malloc(sizeof *comm);
    if (comm)
        *comm = (struct comm){id, rank_map, rank, .counts_messages = traffic.ranks > 0};
    if (!comm || !handle_map_insert(&known_comms, handle, comm)) {
        free(comm);
        return NULL;
    }
    if (!handle_map_recall(&known_comms, handle))
        has_overflowed = true;
    return comm;
}

void comm_remove(uintptr_t handle, struct comm *comm) {
    handle_map_remove(&known_comms, handle, comm);
    rank_map_release(&comm->rank_map);
    comm->rank_map.count = 0;
    pthread_mutex_lock(&freed_mutex);
    struct comm **place = &freed[freed_count++ % FREED_KEPT];
    free(*place);
    *place = comm;
    pthread_mutex_unlock(&freed_mutex);
}

void comms_visit(void (*visit)(void *comm, void *context), void *context) {
    handle_map_visit(&known_comms, visit, context);
    pthread_mutex_lock(&freed_mutex);
    for (int i = 0; i < FREED_KEPT && freed[i]; i++)
        visit(freed[i], context);
    pthread_mutex_unlock(&freed_mutex);
}
