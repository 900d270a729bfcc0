/* Some launcher flags would undo what `run` has put into the environment. This amends them, so that
 * the ranks get both the user's settings and ours. All other words stay as they were typed. */
#pragma once

#include <stdbool.h>

/* `agent` may be NULL. Free the result with launcher_flags_free. */
char **launcher_flags_amend(char **command, const char *agent);

void launcher_flags_free(char **command);

bool is_launcher(const char *word);

/* Launchers take their flags with one dash or two. */
bool is_flag(const char *word, const char *name);
