#include "base/calls.h"

#define PROFILING_NAME(name, arity) "PMPI_" #name,
static const char *const profiling_names[] = {ALL_CALLS(PROFILING_NAME)};

const char *call_profiling_name(enum call call) {
    return profiling_names[call];
}

const char *call_name(enum call call) {
    return profiling_names[call] + 1;
}
