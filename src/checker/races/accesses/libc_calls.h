/* The C library's own loads and stores are not recorded. These hooks record what its functions do
 * to the program's memory, at the line that calls them. */
#pragma once

/* Covers the objects that have come since the last call. `caller` may be NULL. */
void follow_libc_calls(const void *caller);
