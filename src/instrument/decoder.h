/* What a back end shares with the module that reads the program's machine code. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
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
    bool is_local;  /* its memory is named by the stack pointer or by its own address */
    bool is_atomic; /* or a fence or a pause, by which processes may wait for each other */
    bool is_wide;   /* its memory is a vector */
    bool repeats;   /* a string instruction */
    enum { PICKS_LANES, MOVES_LANES, USES_ALL_LANES } lanes; /* of a vector that it takes */
    bool counts;                                             /* it adds or subtracts */
    uint64_t operand;                                        /* a hash of how it names its memory */
};

enum { LONGEST_INSTRUCTION = 15 };

enum { EVEX_FIRST_BYTE = 0x62, EVEX_SIZE = 4 };

/* AVX-512's prefix has some fixed bits, names an opcode map, and has a vector length that exists.
 */
static inline bool may_be_evex(const uint8_t *at) {
    return at[0] == EVEX_FIRST_BYTE && !(at[1] & 0x0c) && at[1] & 0x03 && at[2] & 0x04 &&
           (at[3] & 0x60) != 0x60;
}

/* False if there is no valid one at `address`. For one thread at a time. */
typedef bool instruction_reader(uint64_t address, struct instruction *instruction);

/* NULL if there is no memory. */
typedef instruction_reader *decoder_opener(void);

/* Whether that loaded code has an AVX-512 instruction, and no cpuid with which to avoid it. */
typedef bool avx512_finder(const uint8_t *code, size_t size);

#define AVX512_SYMBOL "rmaguard_has_avx512"
#define DECODER_FILE "decoder.so"
#define DECODER_SYMBOL "rmaguard_open_decoder"
