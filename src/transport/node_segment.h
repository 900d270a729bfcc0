/* Finds the ranks of this host, and maps the memory that they share for the whole job. */
#pragma once

#include "transport/host.h"
#include "transport/node_area.h"

/* Collective over job.everyone. Sets `host`, and places the areas, a list that ends with NULL.
 * Ranks that cannot share memory each count as a host. False, on every rank, if one of them had no
 * memory at all. */
bool node_segment_create(struct node_area *const areas[]);
