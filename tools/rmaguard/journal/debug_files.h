/* The files that can name the frames of stripped binaries, by build id. */
#pragma once

#include "report/finding.h"

struct debug_files;

/* `paths` are files and folders, and end with NULL. Says which of them cannot be read. */
struct debug_files *debug_files_open(const char *const *paths);

/* Adds one more file, which need not exist. */
void debug_files_add(struct debug_files *files, const char *path);

/* Describes a frame anew, as debug_info_describe does. Returns 0 if no file has its build id. */
size_t debug_files_describe(struct debug_files *files, const struct frame *bare,
                            struct frame *frames, size_t capacity);

/* Says which of the paths were of no use. The frames' strings end with this. */
void debug_files_close(struct debug_files *files);
