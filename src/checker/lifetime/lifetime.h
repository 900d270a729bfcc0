/* Memory, handles and requests that are used after their end, or never ended. */
#pragma once

#include "state/freed_handles.h"
#include "state/regions.h"
#include "state/window.h"

/* For creation, where `window` is NULL, and for an attach. */
void check_window_memory(const struct window *window, struct callsite call, uintptr_t base,
                         int64_t size);

/* Returns whether the memory was MPI's own. `window` may be NULL. */
bool report_release(const struct window *window, struct callsite call, const struct region *region);

void check_stack_frames(struct window *window, struct callsite call);

/* `entry` is NULL unless the handle is known to be freed. */
void report_invalid_window(struct callsite call, bool is_null, const struct freed_handle *entry);

void note_leaked_window(const struct window *window);

/* For MPI_Request_free and MPI_Cancel. */
void report_abandoned_request(struct callsite call, struct callsite made);

void check_leftover_requests(void);

void report_after_finalize(struct callsite call, struct callsite finalize);
