/* Turns addresses into files, lines and functions. Not thread-safe, as libdw is not. */
#pragma once

#include "report/finding.h"

/* Notices libraries loaded since the last time. Strings handed out earlier may be gone. */
void symbols_refresh(void);

/* Describes the call that returns to `address`: one frame, then one for each function that it is
 * inlined into. Returns how many, at least one. */
size_t symbols_describe(const void *address, struct frame *frames, size_t capacity);

/* Copies a described frame's source line, without its indentation. False if there is none. */
bool symbols_source_line(const void *address, const struct frame *frame, char *text, size_t size);
