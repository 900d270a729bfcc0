/* A PMPI tool that is loaded after rmaguard must see each MPI_X and PMPI_X that it defines, and its
 * own calls must then reach the library without being checked twice. So with such a tool each call
 * passes steps that track the thread's stage. Any other process goes straight to the wrappers. A
 * tool that is loaded before rmaguard needs nothing: its PMPI_X arrives like a Fortran binding's.
 */
#include "preload/routes.h"

#include "util/words.h"

#include <stddef.h>

_Atomic pid_t bound_process;
const struct backend *bound_backend;

enum stage {
    TO_LIBRARY, /* The call went past the tool, or is in the library, whose callbacks start anew. */
    TO_PLAIN,   /* The call came as MPI_X and is in our wrapper. */
    TO_PROFILING, /* The call came as PMPI_X and is in our wrapper. */
    IN_TOOL,      /* What arrives now is the tool's own call, unless the back end wants it. */
};

static FAST_THREAD_LOCAL struct position {
    enum stage stage;
    enum call in_tool; /* the call that entered it */
} position;

static struct routes next;
static bool has_tool;

/* By the name that `way` stands for. */
static any_function next_function(enum call call, enum stage way) {
    return (way == TO_PLAIN       ? next.plain
            : way == TO_PROFILING ? next.profiling
                                  : next.direct)[call];
}

/* Gives that function, and enters its stage. */
static any_function go_next(enum call call, enum stage way) {
    any_function function = next_function(call, way);
    position = (struct position){function == next.direct[call] ? TO_LIBRARY : IN_TOOL,
                                 position.stage == IN_TOOL ? position.in_tool : call};
    return function;
}

static any_function arrive(enum call call, enum stage way, const word *arguments) {
    if (!bound_backend->wrappers[call] ||
        (position.stage == IN_TOOL &&
         !bound_backend->wants_call_of_tool(position.in_tool, call, arguments)))
        return go_next(call, way);
    position.stage = way;
    return bound_backend->wrappers[call];
}

static any_function tool_behind(enum call call) {
    any_function function = has_tool ? next_function(call, position.stage) : NULL;
    return function == next.direct[call] ? NULL : function;
}

#define STEP(symbol, choice, arity)                                                                \
    static word symbol(PARAMETERS(arity)) {                                                        \
        const struct position outer = position;                                                    \
        word result = PASS_TO(choice, arity);                                                      \
        position = outer;                                                                          \
        return result;                                                                             \
    }

/* The 0 is for a call with no arguments. */
#define ARRIVE(name, way, arity) arrive(CALL_##name, way, (const word[]){0, ARGUMENTS(arity)} + 1)

#define STEPS(name, arity, ...)                                                                    \
    STEP(plain_##name, ARRIVE(name, TO_PLAIN, arity), arity)                                       \
    STEP(profiling_##name, ARRIVE(name, TO_PROFILING, arity), arity)                               \
    STEP(direct_##name, ARRIVE(name, TO_LIBRARY, arity), arity)                                    \
    STEP(next_##name, go_next(CALL_##name, outer.stage), arity)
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
    loader->tool_behind = tool_behind;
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
