/* Names that were worked out, and so have no home in a binary. Not thread-safe. */
#pragma once

#include <stddef.h>

/* A copy that lasts as long as the process, and is made once for equal texts. NULL if there is no
 * memory for it. */
const char *keep_text(const char *text, size_t length);
