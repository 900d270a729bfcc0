/* Which rule two accesses to one byte break if nothing orders them, and whether something does. */
#pragma once

#include "checker/races/core/access_record.h"
#include "report/rules.h"

#define NO_CONFLICT RULE_COUNT

typedef enum rule conflict_rule(const struct access_record *earlier,
                                const struct access_record *later);

/* In window memory, and at a window's own addresses. */
conflict_rule conflict_in_window;

/* Between the buffers of one process's operations and messages. */
conflict_rule conflict_in_buffers;

/* Between a buffer and the program's own access. */
conflict_rule conflict_with_buffer;

/* For two accesses in order: whether a weakly ordered processor may still show the later one a
 * stale value. `visible` is the clock of its process at its latest memory fence. */
bool lacks_fences(const struct access_record *earlier, const struct access_record *later,
                  const tick *visible);

/* For two accesses that seem to be in order: whether only a shared clock index may make it so. */
bool order_is_unknown(const struct access_record *earlier, const struct completed_access *later);

bool record_writes(const struct access_record *record);

/* `later` has completed after `earlier`, unless `earlier` has an issue clock too. If `later` has
 * none, only the steps of one process count. */
bool are_concurrent(const struct access_record *earlier, const struct access_record *later);

/* Whether all accesses of the one class are in some order with all of the other. */
bool are_kept_apart_by_locks(const struct access_class *a, const struct access_class *b);

/* For two concurrent accesses: whether atomics that are not seen could order them as they ran. */
bool rests_on_threads(const struct access_record *earlier, const struct access_record *later);
