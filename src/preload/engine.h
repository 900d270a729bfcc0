/* For `--checks memory`, a process starts again with a source of its loads and stores. */
#pragma once

/* Before the program's own code has run. `folder` is the loader's, with its last slash. Returns
 * only if the process goes on as it is: with why it has no source, or NULL if it has or needs none.
 */
const char *engine_enter(const char *folder, int count, char **arguments);
