#include "common/calls.h"

#include <string.h>

#define PROFILING_NAME(name, arity) "PMPI_" #name,
static const char *const profiling_names[] = {ALL_CALLS(PROFILING_NAME)};

const char *call_profiling_name(enum call call) {
    return profiling_names[call];
}

#define PLAIN_NAME(name, arity) #name,
static const char *const other_names[] = {RELEASE_CALLS(PLAIN_NAME) ACCESS_CALLS(PLAIN_NAME)};

const char *call_name(enum call call) {
    return call > CALL_COUNT ? other_names[call - CALL_COUNT - 1] : profiling_names[call] + 1;
}

/* WITH_LARGE_COUNT puts it right after its twin. */
enum call call_without_large_count(enum call call) {
    const char *name = call_name(call);
    return strcmp(name + strlen(name) - strlen("_c"), "_c") == 0 ? call - 1 : call;
}

bool call_creates_window(enum call call) {
    return call >= CALL_Win_create && call <= CALL_Win_create_dynamic;
}
