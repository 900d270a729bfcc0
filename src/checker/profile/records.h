/* Writes this rank's profile to its journal. */
#pragma once

#include <stdint.h>

/* `ns` is the length of the run. No other thread may be in MPI. */
void write_profile(uint64_t ns);
