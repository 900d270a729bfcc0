/* Which back end fits the MPI library in this process. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* `inside` is an address in the library, and `folder` holds the back ends. Writes the path of the
 * one that fits to `text` and returns true; or else writes why there is none. */
bool family_find_backend(const void *inside, const char *folder, char *text, size_t size);
