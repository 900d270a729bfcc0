/* Keeps the programs that a script starts under `rmaguard run` in that run, even if the script
 * gives them an LD_PRELOAD or a whole environment of its own. */
#pragma once

/* For a process under `run` that is no part of a job. A job's launcher has left a mark, so ranks
 * that lose the preload are missed anyway. */
void children_follow(void);

/* Covers the objects that were loaded since. Does nothing before children_follow. */
void children_hook_imports(void);
