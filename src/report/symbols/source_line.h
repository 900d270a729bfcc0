/* Reads the text of a line from a source file. */
#pragma once

#include "report/finding.h"

enum { SOURCE_LINE_SIZE = 200 };

/* Copies a frame's source line, without its indentation. False if there is none. A path that its
 * directory leaves relative is taken from `root`, or if that is NULL from the working directory. */
bool source_line_read(const struct frame *frame, const char *root, char text[SOURCE_LINE_SIZE]);

/* As source_line_read with no root, but each line is read once, and its text lasts. NULL if there
 * is none. Not thread-safe. */
const char *source_line_kept(const struct frame *frame);
