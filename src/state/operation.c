#include "state/operation.h"

#include "state/types/cache.h"

INLINE int describe(struct buffer buffer, struct data *data) {
    *data = (struct data){buffer.address, buffer.count, buffer.type, .flat = true};
    if (buffer.count <= 0)
        return buffer.count < 0 ? MPI_ERR_COUNT : MPI_SUCCESS;
    data->known = datatype_peek(buffer.type);
    if (!data->known) {
        struct type_lookup found = datatype_find(buffer.type);
        if (!found.type)
            return found.fault == TYPE_IS_VALID ? MPI_ERR_NO_MEM : MPI_ERR_TYPE;
        data->known = found.type;
    }
    data->flat = data->known->flat_size;
    /* No window or buffer is that large, so the bounds check or the next one refuses it. */
    if (__builtin_mul_overflow(buffer.count, data->known->shape.size, &data->bytes))
        data->bytes = INT64_MAX;
    return MPI_SUCCESS;
}

/* MPI_BOTTOM is NULL too, but goes with a type that holds addresses. */
INLINE int describe_local(struct buffer buffer, struct data *data) {
    int error = describe(buffer, data);
    bool missing = !error && !data->address && data->bytes > 0 && data->known->shape.true_lb == 0;
    return missing ? MPI_ERR_BUFFER : error;
}

int operation_describe(const struct operation *operation, struct transfer *transfer) {
    const struct buffer none = {0};
    int error =
        describe_local(operation_sends(operation) ? operation->origin : none, &transfer->origin);
    if (!error)
        error = describe_local(operation_fetches(operation) ? operation->result : none,
                               &transfer->result);
    if (!error)
        error = describe((struct buffer){NULL, operation->target_count, operation->target_type},
                         &transfer->target);
    if (error)
        return error;
    if (transfer->origin.bytes > transfer->target.bytes ||
        (operation_fetches(operation) && transfer->target.bytes > transfer->result.bytes))
        return MPI_ERR_TRUNCATE;
    if (operation->kind == COMPARE_AND_SWAP && !operation->compare)
        return MPI_ERR_BUFFER;
    bool accumulates = operation->kind == ACCUMULATE || operation->kind == GET_ACCUMULATE;
    if (accumulates && (reduction_of(operation->op) == REDUCTIONS ||
                        (operation->kind == ACCUMULATE && operation->op == MPI_NO_OP)))
        return MPI_ERR_OP;
    return MPI_SUCCESS;
}

bool transfer_is_empty(const struct operation *operation, const struct transfer *transfer) {
    return (operation_fetches(operation) ? transfer->target.bytes : transfer->origin.bytes) == 0;
}
