#include "common/calls.h"

#define PROFILING_NAME(name, ...) "PMPI_" #name,
static const char *const profiling_names[] = {ALL_CALLS(PROFILING_NAME)};

const char *call_profiling_name(enum call call) {
    return profiling_names[call];
}

#define PLAIN_NAME(name, ...) #name,
static const char *const other_names[] = {OTHER_EVENTS(PLAIN_NAME)};

const char *call_name(enum call call) {
    if (call == CALL_load_or_store)
        return "load or store";
    return call > CALL_COUNT ? other_names[call - CALL_COUNT - 1] : profiling_names[call] + 1;
}

enum call call_without_large_count(enum call call) {
    return call < CALL_COUNT && call_table[call].is_large ? call - 1 : call;
}

enum call_category call_category_of(enum call call) {
    return call < CALL_COUNT ? call_table[call].category : CATEGORY_OTHER;
}
