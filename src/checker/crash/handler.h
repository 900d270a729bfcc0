/* Crash reports, and the status of a rank that enforces by itself and then crashes. */
#pragma once

#include <stdbool.h>

/* With --signals off, it forbids every handler of ours instead. */
void crashes_start(bool enforces);

/* The program may have installed handlers of its own since. */
void crashes_rearm(void);
