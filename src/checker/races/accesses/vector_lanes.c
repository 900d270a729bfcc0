#include "checker/races/accesses/vector_lanes.h"

#include "checker/races/accesses/code_answers.h"
#include "checker/races/accesses/instructions.h"

enum { LONGEST_PATH = 64, SHORTEST_EVEX = 6, LONGEST_EVEX = 12 };

/* A vector counts as used if it goes straight into arithmetic, or into a store. */
static unsigned skips_lanes(uint64_t at) {
    struct instruction step;
    if (!instruction_at(at, &step) || !step.is_wide)
        return false;
    if (step.lanes != MOVES_LANES || step.stores)
        return step.lanes == PICKS_LANES; /* which a masked one does too */
    register_set holders = step.writes;
    for (int i = 0; i < LONGEST_PATH && step.flow != RETURNS && step.flow != GOES_ANYWHERE; i++) {
        if (!instruction_at(step.flow == JUMPS ? step.destination : step.next, &step))
            break;
        if (!(step.reads & holders))
            holders &= ~step.writes;
        else if (step.lanes == MOVES_LANES && !step.stores)
            holders |= step.writes;
        else
            return step.lanes == PICKS_LANES;
    }
    return true;
}

/* Where an instruction begins cannot be told from its end, so every reading of it counts. The
 * decoder lacks much of AVX-512. */
static unsigned skips_lanes_before(uint64_t next) {
    bool is_known = false;
    struct instruction instruction;
    for (uint64_t at = next - LONGEST_INSTRUCTION; at < next; at++) {
        if (!instruction_at(at, &instruction)) {
            if (next - at >= SHORTEST_EVEX && next - at <= LONGEST_EVEX &&
                may_be_evex((const uint8_t *)at))
                return true;
        } else if (instruction.next == next && (instruction.loads || instruction.stores)) {
            if (skips_lanes(at))
                return true;
            is_known = true;
        }
    }
    /* A repeated string instruction is interrupted before its end. */
    return !is_known && !(instruction_at(next, &instruction) && instruction.repeats);
}

bool load_may_skip_lanes(uint64_t instruction) {
    return code_answer(DOES_LOAD_SKIP_LANES, instruction, skips_lanes, false);
}

bool access_before_may_skip_lanes(uint64_t next_instruction) {
    return code_answer(DOES_ACCESS_BEFORE_SKIP_LANES, next_instruction, skips_lanes_before, true);
}
