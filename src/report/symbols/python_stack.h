/* Frames of a Python program. Not thread-safe. */
#pragma once

#include "report/finding.h"

struct frame python_frame(const char *file, unsigned line, const char *function);

struct python_traceback {
    char text[1 << 16];
};

/* This thread's frames, innermost first, whose texts are in `traceback`. Needs no GIL, and is safe
 * in a signal handler. */
size_t python_frames(struct python_traceback *traceback, struct frame *frames, size_t capacity);

/* The callers of the Python function that this thread is in, innermost first. Needs no GIL. */
size_t python_callers(struct frame *frames, size_t capacity);
