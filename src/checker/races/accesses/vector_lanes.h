/* A vector instruction may name bytes that the program's source does not access: a compiler loads a
 * whole struct to use one member, and a watchpoint is hit by lanes that are masked off. Needs the
 * race lock. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* For the load that begins there. False where the code cannot be read. */
bool load_may_skip_lanes(uint64_t instruction);

/* For a load or store of which only the end is known. True where the code cannot be read. */
bool access_before_may_skip_lanes(uint64_t next_instruction);
