/* Why a window, or a rank's operations on it, must be left to the library. */
#pragma once

#include "util/compiler.h"

#include <stdbool.h>

/* Of several, the last counts. */
enum obstacle {
    OBSTACLE_NONE,
    OBSTACLE_MEMORY,
    OBSTACLE_ROOM,
    OBSTACLE_LIBRARY,
    OBSTACLE_TOOL,
    OBSTACLE_GPU,
    OBSTACLE_UNKNOWN_CALL,
    OBSTACLE_ARGUMENTS, /* which the library will refuse in its own way */
};

/* A window call that we do not intercept. If dlsym found it, no object imports it. */
INTERNAL _Atomic bool has_made_unknown_call;

/* Among the objects that this process has loaded. */
enum obstacle loaded_obstacle(void);

const char *obstacle_text(enum obstacle obstacle);
