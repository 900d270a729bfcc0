#include "fixups/library/workarounds.h"

#include "fixups/library/cut_type.h"
#include "fixups/library/faults.h"
#include "mpi/progress.h"
#include "report/raw_finding.h"
#include "state/types/cache.h"
#include "wrappers/wrappers.h"

enum workaround { FOR_BASE, FOR_STALL, FOR_POSTS, FOR_GETS, WORKAROUNDS };

static _Atomic bool is_noted[WORKAROUNDS];

static COLD void note(enum workaround workaround, struct callsite call, const char *fault) {
    if (atomic_exchange(&is_noted[workaround], true))
        return;
    char name[96];
    library_describe(name, sizeof name);
    report_finding(
        &(struct raw_finding){.rule = RULE_LIBRARY_WORKAROUND, .repaired = true, .call = call},
        "%s %s", name, fault);
}

static word converted(word win, word target, word displacement) {
    const struct guarded *window = find_window((MPI_Win)win);
    return window && window->realignment
               ? (word)realigned_displacement(window->realignment, (int)target,
                                              (MPI_Aint)displacement)
               : displacement;
}

/* X(name, arity, and the places of the target, the displacement and the window) */
#define IN_BOTH_SIZES(X, name, ...) X(name, __VA_ARGS__) X(name##_c, __VA_ARGS__)
#define DISPLACING_CALLS(X)                                                                        \
    IN_BOTH_SIZES(X, Put, 8, 4, 5, 8)                                                              \
    IN_BOTH_SIZES(X, Rput, 9, 4, 5, 8)                                                             \
    IN_BOTH_SIZES(X, Get, 8, 4, 5, 8)                                                              \
    IN_BOTH_SIZES(X, Rget, 9, 4, 5, 8)                                                             \
    IN_BOTH_SIZES(X, Accumulate, 9, 4, 5, 9)                                                       \
    IN_BOTH_SIZES(X, Raccumulate, 10, 4, 5, 9)                                                     \
    IN_BOTH_SIZES(X, Get_accumulate, 12, 7, 8, 12)                                                 \
    IN_BOTH_SIZES(X, Rget_accumulate, 13, 7, 8, 12)                                                \
    X(Fetch_and_op, 7, 4, 5, 7)                                                                    \
    X(Compare_and_swap, 7, 5, 6, 7)

static any_function beyond_detour[CALL_COUNT];

#define DETOUR(name, arity, target, displacement, win)                                             \
    static word detour_##name(PARAMETERS(arity)) {                                                 \
        argument##displacement =                                                                   \
            converted(argument##win, argument##target, argument##displacement);                    \
        return PASS_TO(beyond_detour[CALL_##name], arity);                                         \
    }
DISPLACING_CALLS(DETOUR)

/* Another thread may be taking either way meanwhile, with a window for which both are right. */
#define OPEN_DETOUR(name, ...)                                                                     \
    beyond_detour[CALL_##name] = (any_function)next_layer.name;                                    \
    __atomic_store_n(&next_layer.name, (__typeof__(next_layer.name))(any_function)detour_##name,   \
                     __ATOMIC_RELEASE);

/* Only once there is need, so that other programs' operations pay nothing. */
static void open_detours(void) {
    pthread_mutex_lock(&next_layer_mutex);
    DISPLACING_CALLS(OPEN_DETOUR)
    pthread_mutex_unlock(&next_layer_mutex);
}

int work_around_base(struct callsite call, MPI_Comm comm, bool is_allocated,
                     struct placement *placement, struct realignment **made) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    int refusal = realign(comm, is_allocated, placement, made);
    if (refusal)
        return raise_on_comm(comm, refusal);
    if (*made && (*made)->converts)
        pthread_once(&once, open_detours);
    if (*made)
        note(FOR_BASE, call,
             "misplaces the data of a window whose base is not aligned; rmaguard gives it aligned "
             "ones");
    return MPI_SUCCESS;
}

static bool is_flat(MPI_Datatype type) {
    const struct datatype *known = datatype_find(type).type;
    return known && known->flat_size > 0;
}

static bool is_locked(MPI_Win win, int target) {
    struct guarded *window = find_window(win);
    return window && window_has_rank(&window->model, target) &&
           lock_table_covers(&window->model.locks, target);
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

static union next_calls beyond_get;

/* A fetch with MPI_NO_OP moves the same data, and its request waits for that. But MPICH aborts on
 * one whose result is longer than the data. Only a type that cannot be analysed needs a flush. */
#define GET_IN_FULL(c, count_type)                                                                 \
    static int get_in_full##c(void *result, count_type count, MPI_Datatype type, int target,       \
                              MPI_Aint displacement, count_type target_count,                      \
                              MPI_Datatype target_type, MPI_Win win, MPI_Request *request) {       \
        if ((is_flat(type) && is_flat(target_type)) || !is_locked(win, target))                    \
            return beyond_get.Rget##c(result, count, type, target, displacement, target_count,     \
                                      target_type, win, request);                                  \
        note(FOR_GETS, CALLSITE(CALL_Rget##c),                                                     \
             "ends the request of a get before its data has come, if a datatype has holes; "       \
             "rmaguard fetches with MPI_NO_OP instead");                                           \
        MPI_Datatype fitted = type;                                                                \
        count_type filled = (count_type)fit_result(count, &fitted, target_count, target_type);     \
        if (filled < 0) {                                                                          \
            int error = beyond_get.Rget##c(result, count, type, target, displacement,              \
                                           target_count, target_type, win, request);               \
            return error == MPI_SUCCESS ? library.Win_flush_local(target, win) : error;            \
        }                                                                                          \
        int error = beyond_get.Rget_accumulate##c(NULL, 0, MPI_BYTE, result, filled, fitted,       \
                                                  target, displacement, target_count, target_type, \
                                                  MPI_NO_OP, win, request);                        \
        if (fitted != type)                                                                        \
            library.Type_free(&fitted);                                                            \
        return error;                                                                              \
    }
GET_IN_FULL(, int)
GET_IN_FULL(_c, MPI_Count)

void work_around_gets(void) {
    if (!library_faults.ends_gets_early)
        return;
    beyond_get = next_layer;
    next_layer.Rget = get_in_full;
    next_layer.Rget_c = get_in_full_c;
}

void work_around_stall(enum call call) {
    enum { CALLS_THAT_MAKE_A_POLL = 16 };
    static _Thread_local uint8_t calls;
    if (UNLIKELY(!load_relaxed(is_noted[FOR_STALL])) && ++calls == CALLS_THAT_MAKE_A_POLL)
        note(FOR_STALL, CALLSITE(call),
             "may serve no other rank while this one polls its own window; rmaguard keeps it "
             "going");
    progress_now_and_then();
}

void note_post_tokens(struct callsite call) {
    note(FOR_POSTS, call,
         "counts posts without regard to their sender, so changing groups can hang; rmaguard "
         "matches them itself");
}
