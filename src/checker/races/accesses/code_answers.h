/* Remembers what has been found out about the program's machine code. Needs the race lock. */
#pragma once

#include <stdint.h>

enum code_question {
    DOES_LOAD_POLL,
    DOES_ANNOUNCED_LOAD_POLL,
    DOES_LOAD_BEFORE_POLL,
    IS_CALL_IN_LOOP,
    DOES_LOAD_SKIP_LANES,
    DOES_ACCESS_BEFORE_SKIP_LANES
};

/* Returns 0 to 3. It runs on our own stack, and may read any address. */
typedef unsigned code_reader(uint64_t site);

/* `unknown` is the answer where the code cannot be read. */
unsigned code_answer(enum code_question question, uint64_t site, code_reader *read,
                     unsigned unknown);
