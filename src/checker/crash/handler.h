/* Crash reports, and the status of a rank that enforces by itself and then crashes. */
#pragma once

#include <stdbool.h>

/* Installs the crash handler. With --signals off, forbids every handler of ours instead. */
void crashes_start(bool enforces);

/* Installs the crash handler again, since the program may have installed its own meanwhile. */
void crashes_rearm(void);
