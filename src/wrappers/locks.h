/* What the making of a window needs of the lock wrappers. */
#pragma once

#include "state/window.h"

/* Gives a new window its lock serialiser, if the `locks` fixup is on. The caller frees it. */
void install_serialiser(struct window *window);
