#include "checker/wording.h"

#include <inttypes.h>
#include <stdio.h>

struct phrase name_target(int64_t target) {
    struct phrase phrase = {"MPI_PROC_NULL"};
    if (target != NULL_TARGET)
        snprintf(phrase.text, sizeof phrase.text, "rank %" PRId64, target);
    return phrase;
}

struct phrase name_locked(int target) {
    return target == ALL_TARGETS ? (struct phrase){"all ranks"} : name_target(target);
}

struct phrase name_group(const struct group_epoch *epoch) {
    struct phrase phrase = {"its group"};
    const struct members *members = epoch->members;
    if (members)
        ranks_text(members->ranks, members->count, members->count, phrase.text, sizeof phrase.text);
    return phrase;
}

/* MPI reads 8 bytes where a default INTEGER has 4, and takes what follows for the upper half. */
const char *hint_of_default_integer(struct callsite call, int64_t value, int64_t highest) {
    const int32_t lower = (int32_t)value;
    if (value == lower || lower < 0 || lower > highest || !callsite_is_in_fortran(call))
        return NULL;
    return "this looks like a default INTEGER, of which MPI has read 8 bytes: declare "
           "displacements "
           "and sizes as INTEGER(KIND=MPI_ADDRESS_KIND), and write a constant as "
           "0_MPI_ADDRESS_KIND";
}
