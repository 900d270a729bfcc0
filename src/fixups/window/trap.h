/* The pointer for a rank on another host leads to inaccessible memory, and a load or store through
 * it is reported. The signal then goes to whoever would have had it. */
#pragma once

#include "fixups/window/window.h"
#include "report/symbols/callsite.h"

struct trapped_access {
    void *owner;
    int target;
    size_t offset;
    struct callsite query;
    struct access access;
};

struct trap_listener {
    void (*report)(const struct trapped_access *trapped);
    void *owner;
};

/* NULL if no addresses are left, which is inaccessible too, but tells nothing. */
void *trap_pointer(struct shared_window *shared, int target, struct callsite query,
                   struct trap_listener listener);

void trap_destroy(struct trap *trap);

void trap_install_handler(void);

/* The program may have installed a handler of its own since. */
INLINE void trap_rearm(const struct trap *trap) {
    if (UNLIKELY(trap))
        trap_install_handler();
}
