#include "state/message_buffers.h"

#include "report/coverage.h"
#include "state/types/cache.h"

#include <stdlib.h>

struct visit {
    const struct call_context *call;
    const struct comm *comm;
    enum direction direction;
    message_buffer_visitor *visitor;
    void *context;
};

static word argument(const struct visit *visit, int place) {
    return visit->call->arguments[place - 1];
}

static int64_t count_at(const struct visit *visit, int place) {
    return INFO_OF(visit->call)->is_large ? (MPI_Count)argument(visit, place)
                                          : (int)argument(visit, place);
}

static int64_t element_at(const struct visit *visit, int place, int index, bool is_wide) {
    const void *array = (const void *)argument(visit, place);
    return is_wide ? ((const int64_t *)array)[index] : ((const int *)array)[index];
}

static const struct datatype *find_type(MPI_Datatype handle) {
    const struct type_lookup found = datatype_find(handle);
    if (found.fault == TYPE_IS_FREED)
        coverage_gap("a message's datatype was freed before its call returned");
    return found.type;
}

/* `count` items, which begin `skipped` items after `address`. */
static void visit_items(const struct visit *visit, word address, int64_t skipped, int64_t count,
                        word handle) {
    const struct datatype *type = count > 0 ? datatype_peek((MPI_Datatype)handle) : NULL;
    if (count > 0 && !type)
        type = find_type((MPI_Datatype)handle);
    if (!type || !type->map || !type->shape.size)
        return;
    const struct piece row =
        datatype_row(type, (int64_t)(address + (word)skipped * (word)type->shape.extent), count);
    visit->visitor(visit->context, &row);
}

/* The buffer at `place` is followed by its count and type. */
static void visit_block(const struct visit *visit, int place, int64_t block) {
    const int64_t count = count_at(visit, place + 1);
    visit_items(visit, argument(visit, place), block * count, count, argument(visit, place + 2));
}

static void visit_point_to_point(const struct visit *visit) {
    const struct call_info *info = INFO_OF(visit->call);
    const int peer = visit->direction == OUTGOING ? info->target : info->source;
    const bool has_two_buffers = info->target && info->source > info->target + 2;
    if (peer ? (int)argument(visit, peer) != MPI_PROC_NULL
             : info->message && visit->direction == INCOMING)
        visit_block(visit, has_two_buffers ? peer - 3 : 1, 0);
}

/* How a collective call describes a buffer: as one block, a row of equal blocks, blocks with a
 * count and a displacement each, or with a type each too. */
enum form { ONE_BLOCK, EQUAL_BLOCKS, VARIED_BLOCKS, TYPED_BLOCKS };

static const uint8_t forms[][DIRECTIONS] = {
    [AS_IN_GATHER] = {ONE_BLOCK, EQUAL_BLOCKS},
    [AS_IN_GATHERV] = {ONE_BLOCK, VARIED_BLOCKS},
    [AS_IN_SCATTER] = {EQUAL_BLOCKS, ONE_BLOCK},
    [AS_IN_SCATTERV] = {VARIED_BLOCKS, ONE_BLOCK},
    [AS_IN_ALLTOALL] = {EQUAL_BLOCKS, EQUAL_BLOCKS},
    [AS_IN_ALLTOALLV] = {VARIED_BLOCKS, VARIED_BLOCKS},
    [AS_IN_ALLTOALLW] = {TYPED_BLOCKS, TYPED_BLOCKS},
};

static enum form form_of(const struct visit *visit, enum direction direction) {
    return forms[INFO_OF(visit->call)->buffers][direction];
}

static int place_of_buffer(const struct visit *visit, enum direction direction) {
    return direction == OUTGOING ? 1 : form_of(visit, OUTGOING) <= EQUAL_BLOCKS ? 4 : 5;
}

static void visit_block_of_peer(const struct visit *visit, enum direction direction, int peer) {
    const struct call_info *info = INFO_OF(visit->call);
    const enum form form = form_of(visit, direction);
    const int place = place_of_buffer(visit, direction);
    if (form <= EQUAL_BLOCKS) {
        visit_block(visit, place, form == ONE_BLOCK ? 0 : peer);
        return;
    }
    const int64_t count = element_at(visit, place + 1, peer, info->is_large);
    if (count <= 0)
        return;
    const int64_t displacement =
        element_at(visit, place + 2, peer,
                   info->is_large || (form == TYPED_BLOCKS && info->flow == FLOW_NEIGHBOURS));
    if (form == VARIED_BLOCKS)
        visit_items(visit, argument(visit, place), displacement, count, argument(visit, place + 3));
    else
        visit_items(visit, argument(visit, place) + (word)displacement, 0, count,
                    (word)((const MPI_Datatype *)argument(visit, place + 3))[peer]);
}

int neighbour_count(MPI_Comm comm, int rank, enum direction direction) {
    int topology = MPI_UNDEFINED;
    int counts[DIRECTIONS] = {0};
    library.Topo_test(comm, &topology);
    if (topology == MPI_CART)
        library.Cartdim_get(comm, &counts[direction]);
    else if (topology == MPI_GRAPH)
        library.Graph_neighbors_count(comm, rank, &counts[direction]);
    else if (topology == MPI_DIST_GRAPH)
        library.Dist_graph_neighbors_count(comm, &counts[INCOMING], &counts[OUTGOING], &(int){0});
    return topology == MPI_CART ? 2 * counts[direction] : counts[direction];
}

/* Nothing is exchanged with MPI_PROC_NULL, as at the edge of a grid. */
static void visit_neighbours(const struct visit *visit) {
    MPI_Comm comm = ARGUMENT_OF(visit->call, MPI_Comm, comm);
    const int sources = neighbour_count(comm, visit->comm->rank, INCOMING);
    const int targets = neighbour_count(comm, visit->comm->rank, OUTGOING);
    int *ranks = calloc(2 * (size_t)(sources + targets) + 1, sizeof *ranks);
    int topology = MPI_UNDEFINED;
    if (!ranks)
        return;
    library.Topo_test(comm, &topology);
    int *weights = ranks + sources + targets;
    if (topology == MPI_DIST_GRAPH)
        library.Dist_graph_neighbors(comm, sources, ranks, weights, targets, ranks + sources,
                                     weights + sources);
    for (int i = 0; topology == MPI_CART && i < sources; i += 2)
        library.Cart_shift(comm, i / 2, 1, &ranks[i], &ranks[i + 1]);
    const bool are_targets = visit->direction == OUTGOING;
    const int *peers = are_targets && topology == MPI_DIST_GRAPH ? ranks + sources : ranks;
    for (int i = 0; i < (are_targets ? targets : sources); i++)
        if (peers[i] != MPI_PROC_NULL)
            visit_block_of_peer(visit, visit->direction, i);
    free(ranks);
}

static bool is_in_place(const struct visit *visit, int place) {
    return (const void *)argument(visit, place) == MPI_IN_PLACE;
}

/* In place, this rank's own block stays as it is. An all-gather sends it. */
static void visit_exchange(const struct visit *visit) {
    const enum direction direction = visit->direction;
    const enum direction opposite = direction == OUTGOING ? INCOMING : OUTGOING;
    const bool keeps_own = is_in_place(visit, place_of_buffer(visit, opposite));
    if (is_in_place(visit, place_of_buffer(visit, direction))) {
        if (INFO_OF(visit->call)->flow == FLOW_AMONG_ALL && form_of(visit, OUTGOING) == ONE_BLOCK)
            visit_block_of_peer(visit, INCOMING, visit->comm->rank);
        return;
    }
    const bool is_single = form_of(visit, direction) == ONE_BLOCK;
    for (int peer = 0; peer < (is_single ? 1 : visit->comm->rank_map.count); peer++)
        if (!keeps_own || is_single || peer != visit->comm->rank)
            visit_block_of_peer(visit, direction, peer);
}

/* How many items a reduction combines; for INCOMING, how many of the result this rank gets. */
static int64_t items_of_reduction(const struct visit *visit) {
    const struct call_info *info = INFO_OF(visit->call);
    int size = 0;
    int64_t sum = 0;
    if (info->buffers < AS_IN_REDUCE_SCATTER)
        return info->buffers == AS_IN_EXSCAN && visit->direction == INCOMING && !visit->comm->rank
                   ? 0
                   : count_at(visit, 3);
    library.Comm_size(ARGUMENT_OF(visit->call, MPI_Comm, comm), &size);
    for (int rank = 0; rank < size; rank++)
        if (visit->direction == OUTGOING || rank == visit->comm->rank)
            sum += info->buffers == AS_IN_REDUCE_BLOCKS
                       ? count_at(visit, 3)
                       : element_at(visit, 3, rank, info->is_large);
    return sum;
}

/* Across an intercommunicator, the root's group takes no other part. */
static bool takes_part(const struct visit *visit) {
    const struct call_info *info = INFO_OF(visit->call);
    if (!info->root)
        return true;
    const int root = (int)argument(visit, info->root);
    const bool is_root = visit->comm->is_inter ? root == MPI_ROOT : root == visit->comm->rank;
    if ((visit->direction == OUTGOING) == (info->flow == FLOW_FROM_ROOT))
        return is_root;
    return root != MPI_PROC_NULL &&
           !(is_root && (visit->comm->is_inter || info->buffers == AS_IN_BCAST));
}

void visit_message_buffers(const struct call_context *call, const struct comm *comm,
                           enum direction direction, message_buffer_visitor *visitor,
                           void *context) {
    const struct visit visit = {call, comm, direction, visitor, context};
    const struct call_info *info = INFO_OF(call);
    const bool is_collective = info->category == CATEGORY_COLLECTIVE;
    if (is_collective && (info->buffers == HAS_NO_BUFFERS || !takes_part(&visit)))
        return;
    datatypes_lock();
    if (!is_collective)
        visit_point_to_point(&visit);
    else if (info->buffers == AS_IN_BCAST)
        visit_block(&visit, 1, 0);
    else if (info->buffers >= AS_IN_REDUCE)
        visit_items(&visit,
                    argument(&visit, direction == OUTGOING && !is_in_place(&visit, 1) ? 1 : 2), 0,
                    items_of_reduction(&visit), argument(&visit, 4));
    else if (info->flow == FLOW_NEIGHBOURS)
        visit_neighbours(&visit);
    else
        visit_exchange(&visit);
    datatypes_unlock();
}
