/* A PMPI tool that is loaded after rmaguard must see each MPI_X and PMPI_X that it defines, and its
 * own calls must then reach the library without being checked twice. So with such a tool each call
 * passes steps that track the thread's stage. Any other process goes straight to the wrappers. A
 * tool that is loaded before rmaguard needs nothing: its PMPI_X arrives like a Fortran binding's.
 */
#include "preload/routes.h"

#include "util/words.h"

_Atomic pid_t bound_process;
const struct backend *bound_backend;

enum stage {
    TO_LIBRARY, /* The call went past the tool, or is in the library, whose callbacks start anew. */
    TO_PLAIN,   /* The call came as MPI_X and is in our wrapper. */
    TO_PROFILING,   /* The call came as PMPI_X and is in our wrapper. */
    IN_TOOL,        /* What arrives now is the tool's own call, but a window call is new to us. */
    IN_WINDOW_TOOL, /* The tool has a window call of the program's, so all are its own. */
};

static FAST_THREAD_LOCAL enum stage stage;
static struct routes next;
static bool has_tool;

static bool is_window_call(enum call call) {
    return call <= CALL_Win_fromint;
}

/* Gives the function that is next by the name that `way` stands for, and enters its stage. */
static any_function go_next(enum call call, enum stage way) {
    any_function function = (way == TO_PLAIN       ? next.plain
                             : way == TO_PROFILING ? next.profiling
                                                   : next.direct)[call];
    stage = function == next.direct[call]                     ? TO_LIBRARY
            : is_window_call(call) || stage == IN_WINDOW_TOOL ? IN_WINDOW_TOOL
                                                              : IN_TOOL;
    return function;
}

static any_function arrive(enum call call, enum stage way) {
    if (stage == IN_WINDOW_TOOL || (stage == IN_TOOL && !is_window_call(call)) ||
        !bound_backend->wrappers[call])
        return go_next(call, way);
    stage = way;
    return bound_backend->wrappers[call];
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

static bool tool_has_any(const struct routes *routes, enum call first, enum call last) {
    for (enum call call = first; call <= last; call++)
        if (routes->plain[call] != routes->direct[call] ||
            routes->profiling[call] != routes->direct[call])
            return true;
    return false;
}

void routes_describe(const struct routes *routes, struct loader *loader) {
    has_tool = tool_has_any(routes, 0, CALL_COUNT - 1);
    if (has_tool)
        next = *routes;
    loader->tool_has_window_calls = tool_has_any(routes, CALL_Put, CALL_Win_sync);
    loader->tool_has_creation_calls = tool_has_any(routes, CALL_Win_create, CALL_Win_detach);
    for (enum call call = 0; call < CALL_COUNT; call++)
        loader->next_layer[call] = has_tool ? steps[call].next_layer : routes->direct[call];
}

void routes_insert_backend(struct routes *routes) {
    for (enum call call = 0; call < CALL_COUNT; call++) {
        any_function wrapper = bound_backend->wrappers[call];
        if (has_tool) {
            routes->plain[call] = steps[call].plain;
            routes->profiling[call] = steps[call].profiling;
            routes->direct[call] = steps[call].direct;
        } else if (wrapper) {
            routes->plain[call] = routes->profiling[call] = routes->direct[call] = wrapper;
        }
    }
}
