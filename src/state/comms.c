#include "state/comms.h"

#include "state/traffic.h"

#include <stdlib.h>

enum { DEPARTED_KEPT = 64 };

struct handle_map known_comms;

static pthread_mutex_t departed_mutex = PTHREAD_MUTEX_INITIALIZER;
static struct comm *departed[DEPARTED_KEPT];
static unsigned departures;
static _Atomic bool has_overflowed;

struct comm *comm_search(uintptr_t handle) {
    return load_relaxed(has_overflowed) ? handle_map_search(&known_comms, handle)
                                        : handle_map_recall(&known_comms, handle);
}

struct comm *comm_add(uintptr_t handle, uint64_t id, struct rank_map rank_map, int rank) {
    struct comm *comm = malloc(sizeof *comm);
    if (comm)
        *comm = (struct comm){id, rank_map, rank, .counts_messages = traffic.ranks > 0};
    if (!comm || !handle_map_insert(&known_comms, handle, comm)) {
        rank_map_release(&rank_map);
        free(comm);
        comm = NULL;
    }
    /* The other members count what this one will miss. */
    if (!comm)
        traffic_doubt_all();
    else if (!handle_map_recall(&known_comms, handle))
        has_overflowed = true;
    return comm;
}

void comm_remove(uintptr_t handle, struct comm *comm) {
    handle_map_remove(&known_comms, handle, comm);
    rank_map_release(&comm->rank_map);
    comm->rank_map.count = 0;
    pthread_mutex_lock(&departed_mutex);
    struct comm **place = &departed[departures++ % DEPARTED_KEPT];
    free(*place);
    *place = comm;
    pthread_mutex_unlock(&departed_mutex);
}

void comms_visit(void (*visit)(void *comm, void *context), void *context) {
    handle_map_visit(&known_comms, visit, context);
    pthread_mutex_lock(&departed_mutex);
    for (int i = 0; i < DEPARTED_KEPT && departed[i]; i++)
        visit(departed[i], context);
    pthread_mutex_unlock(&departed_mutex);
}
