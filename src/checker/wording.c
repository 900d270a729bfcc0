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
