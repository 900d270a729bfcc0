/* Sets rmaguard's datatype analysis up without the preload. */
#pragma once

#include <stdbool.h>

/* After MPI_Init. False if the library lacks a call that rmaguard needs. */
bool start_analysis(void);
