/* Finds the ranks of this host, and maps the memory that they share for the whole job. */
#pragma once

#include "transport/host.h"
#include "transport/node_area.h"

/* Collective over job.everyone. Sets `host`, and places the areas, a list that ends with NULL.
 * Ranks that cannot share memory each count as a host. False, on every rank, if one of them had no
 * memory at all. */
bool node_segment_create(struct node_area *const areas[]);

/* Collective over job.everyone, after that. Maps more areas, whose sizes were not known at first.
 * False on all ranks of a host that cannot. */
bool node_segment_extend(struct node_area *const areas[]);
