#include "preload/stacking.h"

#include "util/words.h"

#include <stdbool.h>

enum stage {
    TO_LIBRARY, /* The call passed the tool by; or it is in the library, whose callbacks start anew.
                 */
    TO_PLAIN,   /* The call came as MPI_X and is in our wrapper. */
    TO_PROFILING, /* The call came as PMPI_X and is in our wrapper. */
    IN_TOOL,      /* Whatever arrives now is the tool's own call. */
};

static FAST_THREAD_LOCAL enum stage stage;
static struct routes next;
static any_function wrappers[CALL_COUNT];

/* Gives the function that is next by the name that `way` stands for, and enters its stage. */
static any_function go_next(enum call call, enum stage way) {
    any_function function = (way == TO_PLAIN       ? next.plain
                             : way == TO_PROFILING ? next.profiling
                                                   : next.direct)[call];
    stage = function == next.direct[call] ? TO_LIBRARY : IN_TOOL;
    return function;
}

static any_function arrive(enum call call, enum stage way) {
    if (stage == IN_TOOL)
        return go_next(call, way);
    stage = way;
    return wrappers[call];
}

#define STEP(symbol, choice, arity)                                                                \
    static word symbol(PARAMETERS(arity)) {                                                        \
        enum stage outer = stage;                                                                  \
        word result = PASS_TO(choice, arity);                                                      \
        stage = outer;                                                                             \
        return result;                                                                             \
    }

#define STEPS(name, arity, ...)                                                                    \
    STEP(plain_##name, arrive(CALL_##name, TO_PLAIN), arity)                                       \
    STEP(profiling_##name, arrive(CALL_##name, TO_PROFILING), arity)                               \
    STEP(direct_##name, arrive(CALL_##name, TO_LIBRARY), arity)                                    \
    STEP(next_##name, go_next(CALL_##name, outer), arity)
ALL_CALLS(STEPS)

#define STEPS_ENTRY(name, arity, ...)                                                              \
    {(any_function)plain_##name, (any_function)profiling_##name, (any_function)direct_##name,      \
     (any_function)next_##name},
static const struct {
    any_function plain, profiling, direct, next_layer;
} steps[] = {ALL_CALLS(STEPS_ENTRY)};

any_function stacking_next(enum call call) {
    return steps[call].next_layer;
}

void stacking_insert(struct routes *routes, const struct backend *backend) {
    next = *routes;
    for (enum call call = 0; call < CALL_COUNT; call++) {
        wrappers[call] = backend->wrappers[call] ? backend->wrappers[call] : steps[call].next_layer;
        routes->plain[call] = steps[call].plain;
        routes->profiling[call] = steps[call].profiling;
        routes->direct[call] = steps[call].direct;
    }
}
