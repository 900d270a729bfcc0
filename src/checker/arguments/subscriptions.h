/* Keeps this rank's copies of other hosts' regions true. An attach needs no message: the address is
 * missed, and the rest of the directory fetched. A detach is told to those who have a copy.
 *
 * One lock covers the copies and subscribers of all windows. No other is taken under it. */
#pragma once

#include "checker/arguments/attachments.h"
#include "checker/arguments/directory.h"

/* On all ranks, as the job starts. */
void subscriptions_start(void);

/* The first comes before other ranks can read the directory. */
void subscriptions_open(struct directory *directory);
void subscriptions_close(struct directory *directory);

/* Takes over the copy. */
void subscribe(struct directory *directory, int target, struct region_table *copy);

/* By this rank's copy, if it has one. Then it also sets `end_entry` to the copy's. */
struct coverage coverage_in_copy(struct directory *directory, int target,
                                 const struct piece *layout, uint32_t *end_entry);

/* Adds what was fetched from `first_entry` on, unless the copy has changed meanwhile. */
void extend_copy(struct directory *directory, int target, const struct region_table *more,
                 uint32_t first_entry);

/* After directory_remove. */
void tell_of_detach(struct directory *directory);
