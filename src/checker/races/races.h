/* The race detector, as the rest of the back end sees it. It is an observer of calls, added only
 * if it is asked for, so the `rules` level pays nothing. */
#pragma once

#include "common/options.h"

/* Adds the observer, if the environment asks for it. */
void races_install(enum check_level asked);

/* Collective over job.everyone, at either end of the job. */
void races_start(void);
void races_end(void);

/* The level that this process can check, of the one that is asked for. */
enum check_level races_level_possible(enum check_level asked);

/* This thread has synchronised in a way that no observer has seen. */
void races_assume_order(void);
