/* Why two accesses race, and what would mend it. Every hint is legal in the accesses' epochs. */
#pragma once

#include "checker/races/core/access_record.h"
#include "report/rules.h"

enum { HINT_SIZE = 400 };

struct cause {
    const struct access_record *access; /* the one to mend, or NULL if neither is more to blame */
    char hint[HINT_SIZE];               /* empty where the rule's own says it best */
};

/* `later` has completed after `earlier`, and has its issue clock unless both are buffers. */
void find_cause(enum rule rule, const struct access_record *earlier,
                const struct access_record *later, struct cause *cause);

/* For a buffer of this process's that was used while its operation was pending. */
void find_cause_in_buffer(const struct access_record *buffer, uint64_t address,
                          struct cause *cause);

static inline bool is_buffer(const struct access_record *record) {
    return is_local(record->access_class.kind) && !is_by_program(record);
}

static inline const char *call_of(const struct access_record *record) {
    return call_name((enum call)record->site.call);
}
