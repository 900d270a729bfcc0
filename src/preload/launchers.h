/* Under `rmaguard run`, each launcher leaves a mark. A run with more marks than jobs has had one
 * that was not checked, which would otherwise hide among those that were. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* At load: leaves the mark, if this process is a launcher. Returns whether it is under `run` but no
 * part of a job, so that its children have to be followed. */
bool launchers_start(int argc, char **argv);

/* Whether `file` may start a job with these arguments, where the preload cannot follow: it has a
 * command run by another host, user or daemon, or it is static. Safe in a child of vfork. */
bool may_hide_a_job(const char *file, char *const *arguments);

/* Leaves a mark, also in a child of vfork. `obstacle` names the program that it is left for, if
 * that is another. `variable`, of mark_room() bytes, becomes an entry for that one's environment: a
 * launcher that gets it and the preload replaces the mark with its own. */
void mark_leave(const char *obstacle, char *variable);
size_t mark_room(void);
