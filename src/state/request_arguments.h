/* The requests and statuses among a call's arguments. */
#pragma once

#include "state/call_context.h"
#include "state/requests.h"

#include <stdlib.h>

INLINE struct request_name name_of_request(const MPI_Request *variable) {
    return (struct request_name){(uintptr_t)*variable, variable};
}

INLINE struct request_name name_of_new_request(const struct call_context *call) {
    return name_of_request(ARGUMENT_OF(call, MPI_Request *, request));
}

/* How many requests the call takes; not positive if its arguments are bad. */
INLINE int request_count_of(const struct call_context *call) {
    return LIKELY(WORD_OF(call, requests)) ? ARGUMENT_OR(call, int, count, 1) : 0;
}

/* How many `indices` a call that has succeeded has written. */
INLINE int index_count_of(const struct call_context *call) {
    return HAS_ROLE(call, index_count) ? *ARGUMENT_OF(call, int *, index_count) : 1;
}

/* MPI_STATUSES_IGNORE has the same value in every ABI. */
INLINE bool ignores_status(const struct call_context *call) {
    return ARGUMENT_OF(call, MPI_Status *, status) == MPI_STATUS_IGNORE;
}

/* Gives the library `own` if the program ignores the status. Returns the one that it will fill. */
INLINE MPI_Status *supply_status(struct call_context *call, MPI_Status *own) {
    if (ignores_status(call))
        WORD_OF(call, status) = (word)own;
    return ARGUMENT_OF(call, MPI_Status *, status);
}

/* Undoes supply_status before `own` goes out of scope, since observers still see the arguments. */
INLINE void withdraw_status(struct call_context *call, const MPI_Status *own) {
    if (WORD_OF(call, status) == (word)own)
        WORD_OF(call, status) = (word)MPI_STATUS_IGNORE;
}

enum { FEW_REQUESTS = 32 };

/* The requests of a wait or test as they were before it, since it nulls those that it completes. */
struct request_batch {
    int count; /* 0 without memory */
    struct saved_request {
        MPI_Request handle;
        uint64_t wildcard_comm; /* for the wrapper: 0 unless it can count a wildcard receive */
        struct senders senders;
    } * saved, few[FEW_REQUESTS];
    MPI_Status *many_statuses, few_statuses[FEW_REQUESTS];
};

INLINE void request_batch_save(struct request_batch *batch, const MPI_Request *requests,
                               int count) {
    batch->saved =
        LIKELY(count <= FEW_REQUESTS) ? batch->few : malloc((size_t)count * sizeof *batch->saved);
    batch->count = batch->saved ? count : 0;
    batch->many_statuses = NULL;
    for (int i = 0; i < batch->count; i++)
        batch->saved[i].handle = requests[i];
}

/* As supply_status, with room for the whole batch. False without memory. */
INLINE bool request_batch_supply_statuses(struct request_batch *batch, struct call_context *call) {
    MPI_Status *own = batch->few_statuses;
    if (batch->count > FEW_REQUESTS && ignores_status(call) &&
        !(own = batch->many_statuses = malloc((size_t)batch->count * sizeof *own)))
        return false;
    supply_status(call, own);
    return true;
}

INLINE void request_batch_release(struct request_batch *batch) {
    if (UNLIKELY(batch->saved != batch->few)) {
        free(batch->saved);
        free(batch->many_statuses);
    }
}
