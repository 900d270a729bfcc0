/* The requests of RMA operations that no wait or test has completed yet.
 *
 * A library may give one handle to all requests that are complete from the start. So a handle may
 * stand here many times, and the address of the program's variable tells them apart where it can.
 */
#pragma once

#include "report/symbols/callsite.h"

#include <stdbool.h>

struct request_name {
    uintptr_t handle;
    const void *variable;
};

INTERNAL _Atomic uint32_t open_request_count;

void open_requests_add(struct request_name name, struct callsite made);

void open_requests_add_namesake(struct request_name name);

/* For any other request, since it may have the handle of one of ours. */
INLINE void open_requests_note_other(uintptr_t handle, const void *variable) {
    if (UNLIKELY(load_relaxed(open_request_count)))
        open_requests_add_namesake((struct request_name){handle, variable});
}

/* Takes out the likeliest. Given `is_exact`, it returns where that was made if it was surely an
 * operation's, and says whether it was found by its variable. */
struct callsite open_requests_take(struct request_name name, bool *is_exact);

/* Returns a wait that another thread began on the same variable, or no site. */
struct callsite open_requests_await(struct request_name name, struct callsite wait);

/* Takes out any operation's. */
struct callsite open_requests_take_leftover(void);
