#include "checker/races/accesses/code_answers.h"

#include "checker/races/accesses/instructions.h"
#include "os/own_stack.h"
#include "os/safe_read.h"
#include "report/symbols/code_modules.h"
#include "util/hash.h"

#include <string.h>

struct reading {
    uint64_t site;
    code_reader *read;
    unsigned answer;
};

static void read_code(void *context) {
    struct reading *reading = context;
    reading->answer = reading->read(reading->site);
}

/* A search may recurse, and the decoder's frames are large. */
static void read_code_safely(void *reading) {
    safe_read(read_code, reading);
}

/* An answer costs as much as thousands of accesses, and one turn of a large program's main loop has
 * tens of thousands of sites. So the cache is large and, unlike our others, set-associative. */
unsigned code_answer(enum code_question question, uint64_t site, code_reader *read,
                     unsigned unknown) {
    enum { SET_BITS = 15, WAYS = 8, QUESTION_BITS = 3, ANSWER_BITS = 2 };
    enum { ADDRESS_BITS = 48, VERSION_BITS = 64 - ADDRESS_BITS - QUESTION_BITS - ANSWER_BITS };
    static uint64_t answered[1 << SET_BITS][WAYS];
    uint64_t *set = answered[hash_slot(site, SET_BITS)];
    /* Once an object has been unloaded, an address may have other code. */
    const uint64_t version = modules_ever_unloaded() % (1 << VERSION_BITS) << ADDRESS_BITS;
    const uint64_t asked = (version ^ site) << QUESTION_BITS | question;
    for (int way = 0; way < WAYS && set[way]; way++)
        if (set[way] >> ANSWER_BITS == asked)
            return set[way] % (1 << ANSWER_BITS);
    struct reading reading = {site, read, unknown};
    if (instructions_can_be_read())
        run_on_own_stack(read_code_safely, &reading);
    memmove(set + 1, set, (WAYS - 1) * sizeof *set);
    set[0] = asked << ANSWER_BITS | reading.answer;
    return reading.answer;
}
