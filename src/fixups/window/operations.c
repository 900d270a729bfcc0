#include "fixups/window/operations.h"

#include "fixups/window/copy.h"
#include "fixups/window/strided.h"
#include "mpi/job.h"
#include "state/types/cache.h"
#include "state/types/derived.h"
#include "util/arithmetic.h"

#include <limits.h>
#include <stdlib.h>

enum { SMALL_ROW_BYTES = 1024 };

/* An array of a predefined type for a kernel to work on: the data itself, or room for a copy. */
struct row {
    struct data data;
    bool is_copy;
    char *allocated;
    _Alignas(max_align_t) char small[SMALL_ROW_BYTES];
};

static const struct datatype *basic_type_of(const struct data *data) {
    return data->known->map ? data->known->basic : derived_basic_type(data->type);
}

static int make_row(struct row *row, const struct data *data, const struct datatype *basic,
                    bool must_copy) {
    row->data = (struct data){data->address,
                              data->bytes / basic->shape.size,
                              (MPI_Datatype)basic->handle,
                              basic,
                              data->bytes,
                              basic->flat_size != 0};
    row->is_copy = must_copy || (data->known != basic && !(data->flat && basic->flat_size));
    if (!row->is_copy)
        return MPI_SUCCESS;
    size_t bytes = (size_t)row->data.count * (size_t)basic->shape.extent;
    if (bytes > sizeof row->small)
        row->data.address = row->allocated = malloc(bytes);
    else
        row->data.address = row->small;
    return row->data.address ? MPI_SUCCESS : MPI_ERR_NO_MEM;
}

/* The library computes on types of its own, and on those whose representation only it and its
 * Fortran compiler know. This test raises no error, as MPI_Reduce_local would. */
static bool library_can_reduce(MPI_Datatype type, MPI_Op op) {
    static _Thread_local MPI_Datatype accepted[REDUCTIONS];
    MPI_Datatype *last = &accepted[reduction_of(op)];
    if (*last == type)
        return true;
    char none[2] = {0};
    pthread_mutex_lock(&job.self_mutex);
    if (library.Reduce(&none[0], &none[1], 0, type, op, 0, job.self) == MPI_SUCCESS)
        *last = type;
    pthread_mutex_unlock(&job.self_mutex);
    return *last == type;
}

/* into[i] = into[i] op from[i], for a row of a predefined type. Both are aligned, and differ. */
static int library_reduce(const struct data *into, const char *from, MPI_Op op) {
    int error = MPI_SUCCESS;
    for (MPI_Count done = 0; done < into->count && !error; done += INT_MAX) {
        int64_t at = done * into->known->shape.extent;
        error = library.Reduce_local(from + at, into->address + at,
                                     (int)smaller((uint64_t)(into->count - done), INT_MAX),
                                     into->type, op);
    }
    return error;
}

struct arithmetic {
    kernel *apply; /* NULL where the library computes */
    MPI_Op op;
    struct row origin;
    struct row target;
};

/* The library's loops may take their type's alignment for granted. */
static bool may_be_misaligned(const struct data *data, const struct datatype *basic) {
    uint64_t extent = (uint64_t)basic->shape.extent;
    return (uintptr_t)data->address % smaller(extent & -extent, _Alignof(max_align_t)) != 0;
}

/* Everything that need not hold up the target's other updates. */
static int prepare(struct arithmetic *arithmetic, const struct transfer *transfer, MPI_Op op) {
    const struct datatype *origin = basic_type_of(&transfer->origin);
    const struct datatype *target = basic_type_of(&transfer->target);
    /* Libraries let MPI_LONG meet MPI_INT64_T, or MPI_BYTE stand for typed data. */
    if (!origin || !target || transfer->origin.bytes % target->shape.size != 0)
        return MPI_ERR_TYPE;
    if (origin != target && !(origin->flat_size && target->flat_size))
        return MPI_ERR_TYPE;
    arithmetic->op = op;
    arithmetic->apply = kernels[target->sure_element][reduction_of(op)];
    bool by_library = !arithmetic->apply;
    /* MPICH 4.0.2 accepts some pairs that the standard does not have, and then aborts. */
    if (by_library && !(target->uses >> reduction_of(op) & 1 &&
                        library_can_reduce((MPI_Datatype)target->handle, op)))
        return MPI_ERR_OP;
    int error = make_row(&arithmetic->origin, &transfer->origin, origin,
                         by_library && (may_be_misaligned(&transfer->origin, target) ||
                                        transfer->origin.address == transfer->target.address));
    if (!error && arithmetic->origin.is_copy)
        error = copy_data(&arithmetic->origin.data, &transfer->origin);
    return error ? error
                 : make_row(&arithmetic->target, &transfer->target, target,
                            by_library && may_be_misaligned(&transfer->target, target));
}

static int compute(struct arithmetic *arithmetic, const struct transfer *transfer) {
    struct data *row = &arithmetic->target.data;
    int error = arithmetic->target.is_copy ? copy_data(row, &transfer->target) : MPI_SUCCESS;
    if (error)
        return error;
    /* Bytes of the target beyond the origin's data are not ours to write, even unchanged. */
    row->bytes = transfer->origin.bytes;
    row->count = row->bytes / row->known->shape.size;
    if (arithmetic->apply)
        arithmetic->apply(row->address, arithmetic->origin.data.address, (size_t)row->count);
    else
        error = library_reduce(row, arithmetic->origin.data.address, arithmetic->op);
    return !error && arithmetic->target.is_copy ? copy_data(&transfer->target, row) : error;
}

/* The kernel, if it can work on both layouts as they lie; otherwise NULL. */
INLINE kernel *kernel_in_place(const struct data *target, const struct data *origin,
                               enum reduction reduction) {
    const struct datatype *basic = target->known->basic;
    return basic && basic == origin->known->basic && basic->flat_size && strided_can_walk(origin) &&
                   strided_can_walk(target)
               ? kernels[basic->sure_element][reduction]
               : NULL;
}

static int accumulate(struct shared_window *shared, const struct operation *operation,
                      const struct transfer *transfer) {
    enum reduction reduction = reduction_of(operation->op);
    bool computes = reduction != REDUCE_REPLACE && transfer->origin.bytes > 0;
    kernel *in_place =
        computes ? kernel_in_place(&transfer->target, &transfer->origin, reduction) : NULL;
    struct arithmetic arithmetic;
    arithmetic.origin.allocated = arithmetic.target.allocated = NULL;
    int error = computes && !in_place ? prepare(&arithmetic, transfer, operation->op) : MPI_SUCCESS;
    if (!error) {
        control_begin_bulk(&shared->control, operation->target);
        if (operation_fetches(operation))
            error = copy_data(&transfer->result, &transfer->target);
        if (!error && in_place)
            strided_apply(&transfer->target, &transfer->origin, in_place,
                          transfer->target.known->basic->flat_size);
        else if (!error)
            error = computes ? compute(&arithmetic, transfer)
                             : copy_data(&transfer->target, &transfer->origin);
        control_end_bulk(&shared->control, operation->target);
    }
    free(arithmetic.origin.allocated);
    free(arithmetic.target.allocated);
    return error;
}

static int compare_and_swap(struct shared_window *shared, const struct operation *operation,
                            const struct transfer *transfer) {
    char old[sizeof(max_align_t)];
    size_t size = (size_t)transfer->target.bytes;
    if (!datatype_is_predefined(transfer->target.known) || !transfer->target.flat ||
        size > sizeof old)
        return MPI_ERR_TYPE;
    control_begin_bulk(&shared->control, operation->target);
    memcpy(old, transfer->target.address, size);
    if (memcmp(old, operation->compare, size) == 0)
        memmove(transfer->target.address, transfer->origin.address, size);
    control_end_bulk(&shared->control, operation->target);
    memcpy(transfer->result.address, old, size);
    return MPI_SUCCESS;
}

/* The standard forbids one buffer as origin and result. But a single element gets the intended
 * answer from the atomics, so a longer row must too. */
static int accumulate_in_place(struct shared_window *shared, const struct operation *operation,
                               struct transfer *transfer) {
    char *operand = malloc((size_t)transfer->origin.bytes);
    if (!operand)
        return MPI_ERR_NO_MEM;
    transfer->origin.address =
        memcpy(operand, transfer->origin.address, (size_t)transfer->origin.bytes);
    int error = accumulate(shared, operation, transfer);
    free(operand);
    return error;
}

/* A library's window may be aligned to 8 bytes only, and a vector store across two cache lines is
 * slow. So the elements after the last whole line go apart. */
static void reduce_row(const struct element_update *update, size_t count, size_t bytes) {
    kernel *reduce = kernels[update->element][update->reduction];
    size_t tail = bytes < MANY_BYTES
                      ? 0
                      : ((uintptr_t)update->target + bytes) % KERNEL_LINE / (bytes / count);
    if (tail) {
        size_t at = bytes - tail * (bytes / count);
        reduce((char *)update->target + at, (const char *)update->origin + at, tail);
    }
    reduce(update->target, update->origin, count - tail);
}

void update_in_bulk(struct shared_window *shared, int target, const struct element_update *update,
                    size_t count, size_t bytes) {
    control_begin_bulk(&shared->control, target);
    if (update->result)
        move_bytes(update->result, update->target, bytes);
    if (update->reduction == REDUCE_REPLACE)
        move_bytes(update->target, update->origin, bytes);
    else if (update->reduction != REDUCE_NO_OP)
        reduce_row(update, count, bytes);
    control_end_bulk(&shared->control, target);
}

bool shared_doubts_types(const struct operation *operation, const struct transfer *transfer) {
    const struct datatype *target = transfer->target.known;
    if (operation->kind == COMPARE_AND_SWAP)
        return !(target->uses >> USE_IN_COMPARE_AND_SWAP & 1);
    if (operation->is_fetch_and_op)
        return !datatype_is_predefined(target);
    return operation_accumulates(operation) && transfer->origin.bytes > 0 &&
           transfer->origin.known->basic != target->basic;
}

int shared_perform(struct shared_window *shared, const struct operation *operation,
                   struct transfer *transfer) {
    const struct segment *segment = &shared->segments[operation->target];
    transfer->target.address =
        (char *)((uintptr_t)segment->base + (uintptr_t)(operation->displacement * segment->unit));
    switch (operation->kind) {
    case PUT:
        return copy_data(&transfer->target, &transfer->origin);
    case GET:
        return copy_data(&transfer->result, &transfer->target);
    case COMPARE_AND_SWAP:
        return compare_and_swap(shared, operation, transfer);
    default:
        if (transfer->origin.bytes > 0 && transfer->origin.flat &&
            transfer->origin.address == transfer->result.address)
            return accumulate_in_place(shared, operation, transfer);
        return accumulate(shared, operation, transfer);
    }
}

INLINE struct data data_of(struct buffer buffer, const struct datatype *type) {
    return (struct data){
        buffer.address,      buffer.count, buffer.type, type, buffer.count * type->shape.size,
        type->flat_size != 0};
}

bool shared_try_maps(struct shared_window *shared, const struct operation *operation) {
    const struct segment *segment = &shared->segments[operation->target];
    const struct buffer *buffer = operation->kind == GET ? &operation->result : &operation->origin;
    const struct datatype *local_type = datatype_peek(buffer->type);
    const struct datatype *remote_type = datatype_peek(operation->target_type);
    if (!local_type || !remote_type)
        return false;
    const struct data local = data_of(*buffer, local_type);
    const struct data remote =
        data_of((struct buffer){segment->base + operation->displacement * segment->unit,
                                operation->target_count, operation->target_type},
                remote_type);
    if (!strided_can_walk(&local) || !strided_can_walk(&remote))
        return false;
    if (operation->kind != ACCUMULATE) {
        strided_apply(operation->kind == GET ? &local : &remote,
                      operation->kind == GET ? &remote : &local, NULL, 0);
        return true;
    }
    kernel *apply = kernel_in_place(&remote, &local, reduction_of(operation->op));
    if (!apply)
        return false;
    control_begin_bulk(&shared->control, operation->target);
    strided_apply(&remote, &local, apply, remote_type->basic->flat_size);
    control_end_bulk(&shared->control, operation->target);
    return true;
}
