/* The program's machine code, as far as the search for polling needs it. Only x86-64, by Capstone.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef uint64_t register_set;

#define RESULT_REGISTER ((register_set)1)

struct instruction {
    enum { GOES_ON, CALLS, BRANCHES, JUMPS, GOES_ANYWHERE, RETURNS } flow;
    uint64_t next;
    uint64_t destination;
    register_set reads;
    register_set writes; /* by a call, all that its callee may */
    bool loads;
    bool stores;
    bool counts;      /* it adds or subtracts */
    uint64_t operand; /* a hash of how it names its memory */
};

/* Loads the decoder. Not for a constructor or a signal handler. */
void instructions_start(void);

bool instructions_can_be_read(void);

/* False if there is no valid one. */
bool instruction_at(uint64_t address, struct instruction *instruction);
