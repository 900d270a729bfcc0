/* The records that later ones have replaced in the shadow for other hosts. An access may arrive
 * there after one that it is ordered before, and may still race with what that has replaced. */
#pragma once

#include "checker/races/core/access_record.h"

/* False if there is no memory. */
bool history_start(void);

/* `successor` is the issue clock of the record that replaces `record` on those bytes. */
void history_keep(const struct access_record *record, struct address_range bytes,
                  struct clock_snapshot *successor);

/* Gives up records if the history has outgrown its share of the budget, or others need the room. */
void history_fit_budget(void);

typedef void history_visitor(const struct access_record *record, struct address_range bytes,
                             void *context);

/* Visits the records on the access's bytes that its clock puts neither before nor after it. Returns
 * false if one of those may have been given up. */
bool history_visit_unordered(const struct completed_access *access, history_visitor *visit,
                             void *context);

/* Drops all records that overlap `bytes`. */
void history_erase(struct address_range bytes);

/* Every access that the clock covers has arrived. */
void history_retire(const tick *arrived);
