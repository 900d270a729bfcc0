/* The pointer for a rank on another host leads to inaccessible memory, and a load or store through
 * it is reported. The signal then goes to whoever would have had it. */
#pragma once

#include "fixups/window/window.h"
#include "report/symbols/callsite.h"

/* NULL if no addresses are left, which is inaccessible too, but tells nothing. */
void *trap_pointer(struct window *window, int target, struct callsite query);

void trap_destroy(struct trap *trap);

void trap_install_handler(void);

/* The program may have installed a handler of its own since. */
INLINE void trap_rearm(const struct trap *trap) {
    if (UNLIKELY(trap))
        trap_install_handler();
}
