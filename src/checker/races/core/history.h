/* The records that later ones have replaced in the shadow for other hosts. An access may arrive
 * there after one that it is ordered before, and may still race with what that has replaced. */
#pragma once

#include "checker/races/core/conflicts.h"

/* False if there is no memory. */
bool history_start(void);

/* `successor` is the issue clock of the record that replaces `record` on those bytes. */
void history_keep(const struct access_record *record, struct address_range bytes,
                  struct clock_snapshot *successor);

/* Gives up records if the history is over its share of the budget, or that is nearly spent. */
void history_fit_budget(void);

struct outcome;
typedef void race_taker(struct outcome *outcome, enum rule rule,
                        const struct access_record *earlier, struct address_range bytes,
                        const struct completed_access *later);

/* Passes on races of the access with other ranks' replaced records. Returns false if one of those
 * may have been given up. */
bool history_find_races(const struct completed_access *access, race_taker *take,
                        struct outcome *outcome);

/* Drops all records that overlap `bytes`. */
void history_erase(struct address_range bytes);

/* Every access that the clock covers has arrived. */
void history_retire(const tick *arrived);
