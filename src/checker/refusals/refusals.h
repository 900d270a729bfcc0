/* Explains an error that the library raises in a window call which has broken no rule. */
#pragma once

#include "state/window_implementation.h"

/* Around the library's call that makes a window. The first also warns if the library will soon have
 * no room for more, and the second returns `error`. */
void refusals_before_creation(const struct window *window, const struct window_request *request);
int refusals_after_creation(const struct window *window, int error);

/* For an error handler, which may never return. `is_of_window` is false for a communicator's. */
void refusal_in_handler(bool is_of_window, int error, bool is_fatal);

COLD int refusal_returned(enum call call, int error);

/* For the result of a wrapper's handler. Returns `error`. */
INLINE int explain_if_refused(enum call call, int error) {
    enum call_category category = call_table[call].category;
    return category > CATEGORY_CREATION && category <= CATEGORY_SYNC && UNLIKELY(error)
               ? refusal_returned(call, error)
               : error;
}
