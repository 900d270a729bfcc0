/* Processes may order themselves through shared memory, which sampling would seldom see. So an
 * access to a shared window counts only if the code around it has no means to. Needs the race lock.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Whether the innermost of these functions, or one that they call, has an atomic instruction or a
 * loop that polls; or whether that cannot be told. */
bool code_may_wait_through_memory(const void *const *return_addresses, size_t count);
