/* --stop: hands the process to a debugger, inside the call that has drawn its first error. */
#pragma once

#include "common/options.h"

/* Returns if a debugger lets the process go on. */
void stop_for_debugger(enum stop_action action);
