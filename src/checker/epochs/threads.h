/* Calls that a thread may not make, or not while another makes one. */
#pragma once

#include "state/window.h"

void check_thread_level(struct callsite call);

/* Before a window's collective call, which end_sole_call must follow. */
void check_sole_caller(struct window *window, struct callsite call);

INLINE void end_sole_call(struct window *window) {
    store_relaxed(window->collective_thread, 0);
}

void report_shared_request(struct callsite wait, struct callsite other);

void check_finalizing_thread(struct callsite finalize);
