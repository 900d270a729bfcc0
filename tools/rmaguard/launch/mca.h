/* Open MPI's parameter files. A variable overrides them, so ours must carry on what they say. */
#pragma once

/* The value in the --tune files of `command`, the user's files or the site's; NULL if in none. */
char *mca_from_files(const char *parameter, char **command);
