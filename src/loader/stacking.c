#include "loader/stacking.h"

#include "base/words.h"

#include <stdbool.h>

enum stage {
    TO_LIBRARY, /* The call came as PMPI_X; or it is in the library, whose callbacks start anew. */
    TO_TOOL,    /* It came as MPI_X and is in our wrapper. */
    IN_TOOL,    /* Whatever arrives now is the tool's own call. */
};

static FAST_THREAD_LOCAL enum stage stage;
static struct routes next;
static any_function wrappers[CALL_COUNT];

#define RETURN_AT_STAGE(new_stage, function, arity)                                                \
    enum stage outer = stage;                                                                      \
    any_function chosen = (function);                                                              \
    stage = (new_stage);                                                                           \
    word result = PASS_TO(chosen, arity);                                                          \
    stage = outer;                                                                                 \
    return result

#define STEPS(name, arity)                                                                         \
    static word plain_##name(PARAMETERS(arity)) {                                                  \
        RETURN_AT_STAGE(outer == IN_TOOL ? IN_TOOL : TO_TOOL,                                      \
                        (outer == IN_TOOL ? next.plain : wrappers)[CALL_##name], arity);           \
    }                                                                                              \
    static word profiling_##name(PARAMETERS(arity)) {                                              \
        RETURN_AT_STAGE(TO_LIBRARY, (outer == IN_TOOL ? next.profiling : wrappers)[CALL_##name],   \
                        arity);                                                                    \
    }                                                                                              \
    static word onward_##name(PARAMETERS(arity)) {                                                 \
        bool to_tool = stage == TO_TOOL && next.plain[CALL_##name] != next.profiling[CALL_##name]; \
        RETURN_AT_STAGE(to_tool ? IN_TOOL : TO_LIBRARY,                                            \
                        (to_tool ? next.plain : next.profiling)[CALL_##name], arity);              \
    }
ALL_CALLS(STEPS)

#define STEPS_ENTRY(name, arity)                                                                   \
    {(any_function)plain_##name, (any_function)profiling_##name, (any_function)onward_##name},
static const struct { any_function plain, profiling, onward; } steps[] = {ALL_CALLS(STEPS_ENTRY)};

any_function stacking_onward(enum call call) {
    return steps[call].onward;
}

void stacking_insert(struct routes *routes, const struct backend *backend) {
    next = *routes;
    for (enum call call = 0; call < CALL_COUNT; call++) {
        wrappers[call] = backend->wrappers[call] ? backend->wrappers[call] : steps[call].onward;
        routes->plain[call] = steps[call].plain;
        routes->profiling[call] = steps[call].profiling;
    }
}
