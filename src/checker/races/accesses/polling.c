#include "checker/races/accesses/polling.h"

#include "checker/races/accesses/instructions.h"
#include "os/own_stack.h"
#include "os/safe_read.h"
#include "report/symbols/code_modules.h"
#include "util/hash.h"

#include <string.h>

enum { LONGEST_PATH = 64, MOST_STEPS = 2048, ACCESSOR_LENGTH = 8 };

/* How many instructions may lie before a loop. */
enum { AFTER_BRANCH = 12, AFTER_CALL = 24 };

struct loop_search {
    uint64_t path[LONGEST_PATH];
    int latest_start; /* in the path, of a loop that counts as near */
    int steps;
    enum polling found;
};

/* `counted` is the length that the path had at its latest addition. */
/* NOLINTNEXTLINE(misc-no-recursion): no deeper than the path is long */
static void search_loops(struct loop_search *search, uint64_t at, int length, int counted) {
    struct instruction instruction;
    while (search->found != POLLS_SURELY && search->steps++ < MOST_STEPS) {
        for (int i = 0; i < length; i++)
            if (search->path[i] == at) {
                if (i <= search->latest_start)
                    search->found = counted <= i ? POLLS_SURELY : POLLS_MAYBE;
                return;
            }
        if (length == LONGEST_PATH || !instruction_at(at, &instruction) ||
            instruction.flow == RETURNS || instruction.flow == GOES_ANYWHERE)
            return;
        search->path[length++] = at;
        counted = instruction.counts ? length : counted;
        if (instruction.flow == BRANCHES)
            search_loops(search, instruction.destination, length, counted);
        at = instruction.flow == JUMPS ? instruction.destination : instruction.next;
    }
}

/* A compiler or a programmer may put a copy of the first turn before the loop. */
static enum polling loop_from(uint64_t at, int latest_start) {
    struct loop_search search = {.latest_start = latest_start, .found = POLLS_NOT};
    search_loops(&search, at, 0, 0);
    return search.found;
}

/* Where the loaded value has got to. */
struct data_flow {
    register_set registers;
    uint64_t variable;
    int loads_left; /* that may be the load itself */
};

static bool spread(struct data_flow *flow, const struct instruction *instruction) {
    bool has_value = instruction->reads & flow->registers;
    if (instruction->loads)
        has_value |= flow->loads_left-- > 0 || instruction->operand == flow->variable;
    if (has_value && instruction->stores)
        flow->variable = instruction->operand;
    flow->registers &= ~instruction->writes;
    flow->registers |= has_value && instruction->flow != CALLS ? instruction->writes : 0;
    flow->loads_left = instruction->flow == GOES_ON ? flow->loads_left : 0;
    return has_value;
}

/* In rebuilt code a call announces the load, which may first need its address. */
static enum polling follow_value(uint64_t at, bool is_return_address) {
    struct data_flow flow = {.loads_left = is_return_address ? 3 : 1};
    struct instruction instruction;
    for (int step = 0; step < LONGEST_PATH && instruction_at(at, &instruction); step++) {
        if (instruction.flow == RETURNS)
            return step <= ACCESSOR_LENGTH * (1 + is_return_address) &&
                           flow.registers & RESULT_REGISTER
                       ? POLLS_MAYBE
                       : POLLS_NOT;
        if (spread(&flow, &instruction) && instruction.flow == BRANCHES)
            return loop_from(at, AFTER_BRANCH);
        if (instruction.flow == GOES_ANYWHERE)
            break;
        at = instruction.flow == JUMPS ? instruction.destination : instruction.next;
    }
    return POLLS_NOT;
}

struct question {
    uint64_t site;
    enum { OF_INSTRUCTION, OF_ANNOUNCED_LOAD, OF_CALL } kind;
    enum polling answer;
};

static void answer(void *context) {
    struct question *question = context;
    if (question->kind == OF_CALL)
        question->answer = loop_from(question->site, AFTER_CALL);
    else
        question->answer = follow_value(question->site - (question->kind == OF_INSTRUCTION),
                                        question->kind == OF_ANNOUNCED_LOAD);
}

/* The search recurses, and the decoder's frames are large. */
static void answer_safely(void *question) {
    safe_read(answer, question);
}

/* An answer costs as much as thousands of accesses, and one turn of a large program's main loop has
 * tens of thousands of sites. So the cache is large and, unlike our others, set-associative. */
static enum polling ask(struct question question) {
    enum { SET_BITS = 15, WAYS = 8, KIND_BITS = 2, ANSWER_BITS = 2 };
    enum { ADDRESS_BITS = 48, VERSION_BITS = 64 - ADDRESS_BITS - KIND_BITS - ANSWER_BITS };
    static uint64_t answered[1 << SET_BITS][WAYS];
    uint64_t *set = answered[hash_slot(question.site, SET_BITS)];
    /* Once an object has been unloaded, an address may have other code. */
    const uint64_t version = modules_ever_unloaded() % (1 << VERSION_BITS) << ADDRESS_BITS;
    const uint64_t asked = (version ^ question.site) << KIND_BITS | question.kind;
    for (int way = 0; way < WAYS && set[way]; way++)
        if (set[way] >> ANSWER_BITS == asked)
            return (enum polling)(set[way] % (1 << ANSWER_BITS));
    question.answer = POLLS_MAYBE;
    if (instructions_can_be_read())
        run_on_own_stack(answer_safely, &question);
    memmove(set + 1, set, (WAYS - 1) * sizeof *set);
    set[0] = asked << ANSWER_BITS | question.answer;
    return question.answer;
}

enum polling polling_of_load(uint64_t site, bool is_return_address) {
    return ask(
        (struct question){site, .kind = is_return_address ? OF_ANNOUNCED_LOAD : OF_INSTRUCTION});
}

bool may_be_repeated(uint64_t return_address) {
    return ask((struct question){return_address, .kind = OF_CALL}) != POLLS_NOT;
}
