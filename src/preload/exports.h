/* The functions by which the program's calls enter the preloaded library. */
#pragma once

#include "preload/redirection.h"

INTERNAL const struct entry_points entry_points;
