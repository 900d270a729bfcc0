/* Programs that the preload cannot follow: those that have a command run by another host, user or
 * daemon, and static ones. */
#pragma once

#include <stdbool.h>

/* Whether `file` is one, and may start a job with these arguments. Safe in a child of vfork. */
bool may_hide_a_job(const char *file, char *const *arguments);
