/* What a back end shares with the module that reads the program's machine code. */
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

enum { LONGEST_INSTRUCTION = 15 };

/* False if there is no valid one at `address`. For one thread at a time. */
typedef bool instruction_reader(uint64_t address, struct instruction *instruction);

/* NULL if there is no memory. */
typedef instruction_reader *decoder_opener(void);

#define DECODER_FILE "decoder.so"
#define DECODER_SYMBOL "rmaguard_open_decoder"
