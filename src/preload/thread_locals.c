/* The back end's static TLS. It is defined in the preloaded library, whose TLS is laid out when the
 * program starts, so that opening a back end takes none of what a later dlopen may need. */
#include "os/thread.h"
#include "util/compiler.h"

#include <setjmp.h>
#include <stdint.h>

#define DEFINE(type, name)                                                                         \
    PRELOADED_THREAD_LOCAL(type, name);                                                            \
    FAST_THREAD_LOCAL type name

FAST_THREAD_LOCAL uint32_t known_thread_id;
FAST_THREAD_LOCAL struct stack_bounds known_stack_bounds;
DEFINE(struct activity *, known_activity);
DEFINE(struct recent_calls *, known_recent_calls);
DEFINE(struct history *, known_history);
DEFINE(_Atomic(const void *), python_released_at);
DEFINE(int, calls_until_clock_read);
DEFINE(sigjmp_buf *volatile, safe_read_exit);
DEFINE(struct thread_state *, known_thread_state);
DEFINE(unsigned, observer_depth);
DEFINE(bool, is_listing_blocks);
DEFINE(unsigned, observed_call_number);
DEFINE(struct recorder *, own_recorder);
