/* The program's machine code, as far as finding polls needs it. Only x86-64, by Capstone. */
#pragma once

#include "instrument/decoder.h"

/* Loads the decoder, and returns false if one was built but cannot be opened. Not for a constructor
 * or a signal handler. */
bool instructions_start(void);

bool instructions_can_be_read(void);

/* False if there is no valid instruction at that address. */
bool instruction_at(uint64_t address, struct instruction *instruction);
