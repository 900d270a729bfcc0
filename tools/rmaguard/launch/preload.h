/* Gets librmaguard.so into the programs that this process starts. */
#pragma once

#include <stdbool.h>

/* The command's own absolute path. NULL, after saying why, if the system does not tell. */
char *own_path(void);

/* ../lib from the command. NULL, after saying why, if own_path fails. */
char *library_folder(void);

/* Sets LD_PRELOAD and what must go with it. False, after saying why, if it cannot be done. */
bool preload_install(void);

/* An LD_PRELOAD list with the installed library first, once, and then `others` (may be NULL). */
char *preload_list(const char *others);

/* Takes librmaguard.so out of LD_PRELOAD, and leaves the rest. True if it was there. */
bool preload_remove(void);

/* The variables besides LD_PRELOAD that preload_install has set. Ends with NULL. */
const char *const *preload_companions(void);
