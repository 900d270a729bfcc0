/* The folder that --out names: its runs and its launch markers (docs/journal.md). */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Each of these two makes a folder and returns its absolute path, or says why not and returns NULL.
 * The temporary one is under the working directory, which other hosts can usually see. */
char *out_folder_make(const char *path);
char *out_folder_make_temporary(void);

/* Removes the folder with all that it holds. */
void out_folder_remove(const char *out);

char *out_folder_run_path(const char *out, const char *run);

/* The runs' ids, oldest first and then NULL, for the caller to free. NULL, with errno, if `out`
 * cannot be listed. */
char **out_folder_runs(const char *out);

/* Leaves a launch marker and returns its id; NULL, with errno, on failure. `run` may be NULL. */
char *out_folder_mark_launch(const char *out, const char *run);

/* Counts the markers that belong to that run. */
size_t out_folder_launches_in(const char *out, const char *run);

/* Counts the markers of that run and all later ones. */
size_t out_folder_launches_since(const char *out, const char *run);

/* Counts the markers of the run whose own folder this is. */
size_t out_folder_launches_beside(const char *folder);
