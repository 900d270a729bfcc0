/* Matches frames with the names that users give, in suppressions and in --wrappers. */
#pragma once

#include "report/finding.h"

/* NULL for `text` matches only the glob *. */
bool text_matches(const char *glob, const char *text);

/* Matches from any folder on, so that the checkout may be anywhere. */
bool path_matches(const char *glob, const char *path);

/* Whether the glob names the frame's function, file or module. */
bool frame_is_named(const struct frame *frame, const char *glob);

/* Whether the frame is native code with no line, such as numpy's, that a Python line has called. */
bool frame_serves_python(const struct site *site, size_t index);

/* Moves the site out to its first frame that none of the comma-separated globs names, and that does
 * not serve Python. `globs` may be NULL. */
void site_skip_wrappers(struct site *site, const char *globs);
