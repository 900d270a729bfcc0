/* Open MPI gives ranks on other hosts none of the environment, but it will start each rank, and
 * each of its daemons, through a command of our choice: `rmaguard agent SETTINGS PROGRAM...`.
 *
 * A host that lacks the command must still start its ranks, and no shell code survives all of Open
 * MPI's ways of passing the line on. So it is `ld.so --preload LIBRARY env AGENT=COMMAND
 * AGENT=SETTINGS PROGRAM...`: the library turns `env` into the agent, and ld.so skips a missing
 * one.
 *
 * The plainer routes do harm: mca_base_env_list is fatal beside the user's -x, a --tune file is
 * fatal beside the user's mca_base_env_list, and neither can add to the user's -x LD_PRELOAD. */
#pragma once

#include <stdbool.h>

/* Sets Open MPI's variables so that the agent carries the settings now in the environment. Returns
 * the agent's command line, or NULL if Open MPI could not run a command at this path. */
char *agent_install(char **command);

/* Sets them anew for a launcher that names files of parameters, and becomes that launcher. */
int agent_retune(const char *path, char **command);

/* True for an MCA parameter that names a rank's agent. */
bool agent_is_parameter(const char *name);

/* Puts the settings and the preload into the environment and becomes `command`. */
int agent_main(const char *settings, char **command);
