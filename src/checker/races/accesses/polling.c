#include "checker/races/accesses/polling.h"

#include "checker/races/accesses/code_answers.h"
#include "checker/races/accesses/instructions.h"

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

/* Where an instruction begins cannot be told from its end, so every reading of it counts. */
static unsigned follow_load_before(uint64_t next) {
    enum polling found = POLLS_NOT;
    struct instruction instruction;
    for (uint64_t at = next - LONGEST_INSTRUCTION; at < next; at++)
        if (instruction_at(at, &instruction) && instruction.next == next && instruction.loads) {
            const enum polling polling =
                instruction.is_atomic ? POLLS_SURELY : follow_value(at, false);
            found = polling > found ? polling : found;
        }
    return found;
}

static unsigned follow_load(uint64_t site) {
    return follow_value(site - 1, false);
}

static unsigned follow_announced_load(uint64_t site) {
    return follow_value(site, true);
}

static unsigned find_loop_after_call(uint64_t site) {
    return loop_from(site, AFTER_CALL);
}

enum polling polling_of_load(uint64_t site, bool is_return_address) {
    return is_return_address
               ? code_answer(DOES_ANNOUNCED_LOAD_POLL, site, follow_announced_load, POLLS_MAYBE)
               : code_answer(DOES_LOAD_POLL, site, follow_load, POLLS_MAYBE);
}

enum polling polling_of_load_before(uint64_t next_instruction) {
    return code_answer(DOES_LOAD_BEFORE_POLL, next_instruction, follow_load_before, POLLS_MAYBE);
}

bool may_be_repeated(uint64_t return_address) {
    return code_answer(IS_CALL_IN_LOOP, return_address, find_loop_after_call, POLLS_MAYBE) !=
           POLLS_NOT;
}
