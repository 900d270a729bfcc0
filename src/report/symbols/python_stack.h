/* Frames of a Python program. Not thread-safe. */
#pragma once

#include "report/finding.h"

struct frame python_frame(const char *file, unsigned line, const char *function);

/* The callers of the Python function that this thread is in, innermost first. Needs no GIL. */
size_t python_callers(struct frame *frames, size_t capacity);
