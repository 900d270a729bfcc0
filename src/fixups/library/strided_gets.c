#include "fixups/library/strided_gets.h"

#include "fixups/library/cut_type.h"
#include "fixups/library/faults.h"
#include "fixups/library/notes.h"
#include "state/operation.h"
#include "state/types/cache.h"
#include "state/window_implementation.h"

static bool is_flat(MPI_Datatype type) {
    const struct datatype *known = datatype_find(type).type;
    return known && known->flat_size > 0;
}

bool get_would_end_early(const struct call_context *call) {
    if (!library_faults.ends_gets_early || (call->id != CALL_Rget && call->id != CALL_Rget_c))
        return false;
    const struct operation get = operation_of(call);
    return !(is_flat(get.result.type) && is_flat(get.target_type)) &&
           window_has_rank(call->window, get.target);
}

/* Shortens the result to the target's data, perhaps with a new type. Returns its count: negative if
 * the arguments are wrong, or no such type can be made. */
static int64_t fit_result(int64_t count, MPI_Datatype *type, int64_t target_count,
                          MPI_Datatype target_type) {
    const struct datatype *result = datatype_find(*type).type;
    const struct datatype *source = datatype_find(target_type).type;
    int64_t bytes = 0;
    if (!result || !source || __builtin_mul_overflow(target_count, source->shape.size, &bytes))
        return -1;
    int64_t filled = result->shape.size > 0 ? bytes / result->shape.size : 0;
    if (filled * result->shape.size == bytes)
        return filled <= count ? filled : -1;
    if (bytes < 0 || result->shape.size <= 0 || filled >= count)
        return -1;
    *type = cut_type(result, bytes);
    return *type == MPI_DATATYPE_NULL ? -1 : 1;
}

/* A fetch with MPI_NO_OP moves the same data, and its request waits for that. But MPICH aborts on
 * one whose result is longer than the data. Only a type that cannot be analysed needs a flush. */
int get_in_full(const struct call_context *call, int (*issue)(const struct call_context *call)) {
    const struct operation get = operation_of(call);
    note_workaround(WORKAROUND_GETS, site_of(call));
    MPI_Datatype fitted = get.result.type;
    int64_t filled = fit_result(get.result.count, &fitted, get.target_count, get.target_type);
    if (filled < 0) {
        int error = issue(call);
        return error ? error : library.Win_flush_local(get.target, handle_of(call->window));
    }
    /* The displacement is read from the arguments, where it may have been converted. */
    word arguments[] = {AS_WORDS(NULL, 0, MPI_BYTE, get.result.address, filled, fitted, get.target,
                                 (&WORD_OF(call, target))[1], get.target_count, get.target_type,
                                 MPI_NO_OP, WORD_OF(call, window), WORD_OF(call, request))};
    int error = issue(&(struct call_context){call->id == CALL_Rget ? CALL_Rget_accumulate
                                                                   : CALL_Rget_accumulate_c,
                                             arguments, call->caller, .window = call->window});
    if (fitted != get.result.type)
        library.Type_free(&fitted);
    return error;
}
