/* Reads x86-64 code with Capstone. It is a module of its own, opened only where it is needed. */
#include "instrument/decoder.h"

#include "util/compiler.h"
#include "util/hash.h"

#include <capstone/capstone.h>
#include <string.h>

static csh decoder;
static cs_insn *decoded;

enum { FIRST_NUMBERED = 7, FLAGS = 15, FIRST_VECTOR };

/* rbx, rbp, and r12 to r15. */
#define KEPT_BY_CALLS ((register_set)(3 << 5 | 15 << (FIRST_NUMBERED + 4)))

/* The stack pointer and the like are in no set. */
static register_set set_of(unsigned name) {
#define PARTS(letters) X86_REG_R##letters, X86_REG_E##letters, X86_REG_##letters
    static const x86_reg lettered[FIRST_NUMBERED][4] = {
        {PARTS(AX), X86_REG_AL},  {PARTS(CX), X86_REG_CL},  {PARTS(DX), X86_REG_DL},
        {PARTS(SI), X86_REG_SIL}, {PARTS(DI), X86_REG_DIL}, {PARTS(BX), X86_REG_BL},
        {PARTS(BP), X86_REG_BPL}};
    static const x86_reg numbered[] = {X86_REG_R8, X86_REG_R8D, X86_REG_R8W, X86_REG_R8B};
    static const x86_reg vectors[] = {X86_REG_XMM0, X86_REG_YMM0, X86_REG_ZMM0, X86_REG_ZMM0};
    for (size_t part = 0; part < COUNT_OF(numbered); part++) {
        for (unsigned i = 0; i < FIRST_NUMBERED; i++)
            if (lettered[i][part] == name)
                return (register_set)1 << i;
        if (name - numbered[part] < 8)
            return (register_set)1 << (FIRST_NUMBERED + name - numbered[part]);
        if (name - vectors[part] < 32)
            return (register_set)1 << (FIRST_VECTOR + name - vectors[part]);
    }
    return name == X86_REG_EFLAGS ? (register_set)1 << FLAGS : 0;
}

static bool is_in_group(uint8_t group) {
    for (uint8_t i = 0; i < decoded->detail->groups_count; i++)
        if (decoded->detail->groups[i] == group)
            return true;
    return false;
}

static void read_flow(struct instruction *instruction) {
    const cs_x86_op *first = decoded->detail->x86.operands;
    if (is_in_group(CS_GRP_CALL)) {
        instruction->flow = CALLS;
        instruction->writes = ~KEPT_BY_CALLS;
        instruction->destination = first->type == X86_OP_IMM ? (uint64_t)first->imm : 0;
    } else if (is_in_group(CS_GRP_RET)) {
        instruction->flow = RETURNS;
    } else if (is_in_group(CS_GRP_JUMP) && first->type != X86_OP_IMM) {
        instruction->flow = GOES_ANYWHERE;
    } else if (is_in_group(CS_GRP_JUMP)) {
        instruction->flow = decoded->id == X86_INS_JMP ? JUMPS : BRANCHES;
        instruction->destination = (uint64_t)first->imm;
    }
}

static void read_operands(struct instruction *instruction) {
    const cs_x86 *parts = &decoded->detail->x86;
    unsigned id = decoded->id;
    for (const cs_x86_op *each = parts->operands; each < parts->operands + parts->op_count;
         each++) {
        if (each->type != X86_OP_MEM || id == X86_INS_LEA || id == X86_INS_NOP)
            continue;
        instruction->loads |= each->access != CS_AC_WRITE;
        instruction->is_wide |= each->size >= 16;
        instruction->is_local = each->mem.base == X86_REG_RSP || each->mem.base == X86_REG_RIP;
        instruction->stores |= each == parts->operands;
        instruction->operand = each->mem.base == X86_REG_RIP
                                   ? instruction->next + (uint64_t)each->mem.disp
                                   : hash_mix(each->mem.base, (uint64_t)each->mem.disp);
    }
    instruction->is_atomic = parts->prefix[0] == X86_PREFIX_LOCK || id == X86_INS_PAUSE ||
                             id == X86_INS_MFENCE || (id == X86_INS_XCHG && instruction->loads);
    instruction->counts =
        (id == X86_INS_ADD || id == X86_INS_SUB || id == X86_INS_INC || id == X86_INS_DEC) &&
        (parts->operands[0].type == X86_OP_MEM || parts->operands[0].reg != X86_REG_RSP) &&
        (parts->op_count == 1 || parts->operands[1].type == X86_OP_IMM);
}

static bool begins_with_one_of(const char *name, const char *const *starts) {
    for (; *starts; starts++)
        if (strncmp(name, *starts, strlen(*starts)) == 0)
            return true;
    return false;
}

#define BEGINS_WITH(name, ...) begins_with_one_of(name, (const char *const[]){__VA_ARGS__, NULL})

static void read_lanes(struct instruction *instruction) {
    const char *name = decoded->mnemonic + (*decoded->mnemonic == 'v');
    const bool is_packed = name[strlen(name) - 2] == 'p';
    const bool is_masked = (may_be_evex(decoded->bytes) && decoded->bytes[3] & 7) ||
                           strstr(name, "maskmov") || strstr(name, "gather");
    instruction->is_wide |= is_masked;
    instruction->repeats = BEGINS_WITH(name, "rep");
    if (is_masked)
        instruction->lanes = PICKS_LANES;
    else if (BEGINS_WITH(name, "movap", "movup", "movdq", "movnt", "lddqu"))
        instruction->lanes = MOVES_LANES;
    else if (BEGINS_WITH(name, "padd", "psub", "pmull", "pmin", "pmax", "pxor", "cvtp", "cvtdq") ||
             (is_packed && BEGINS_WITH(name, "add", "sub", "mul", "div", "sqrt", "min", "max",
                                       "xor", "fm", "fnm")))
        instruction->lanes = USES_ALL_LANES;
}

static bool read_instruction(uint64_t address, struct instruction *instruction) {
    const uint8_t *code = (const uint8_t *)address;
    cs_regs reads;
    cs_regs writes;
    uint8_t read_count = 0;
    uint8_t write_count = 0;
    if (!cs_disasm_iter(decoder, &code, &(size_t){LONGEST_INSTRUCTION}, &address, decoded) ||
        cs_regs_access(decoder, decoded, reads, &read_count, writes, &write_count) != CS_ERR_OK)
        return false;
    *instruction = (struct instruction){GOES_ON, .next = address};
    while (read_count > 0)
        instruction->reads |= set_of(reads[--read_count]);
    while (write_count > 0)
        instruction->writes |= set_of(writes[--write_count]);
    read_operands(instruction);
    read_flow(instruction);
    read_lanes(instruction);
    return true;
}

EXPORTED decoder_opener rmaguard_open_decoder;

instruction_reader *rmaguard_open_decoder(void) {
    if (cs_open(CS_ARCH_X86, CS_MODE_64, &decoder) != CS_ERR_OK)
        return NULL;
    cs_option(decoder, CS_OPT_DETAIL, CS_OPT_ON);
    decoded = cs_malloc(decoder);
    return decoded ? read_instruction : NULL;
}
