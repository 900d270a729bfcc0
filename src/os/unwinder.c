/* libunwind's interface for other processes lets us do the reading. Its local one tests an address
 * by writing to a pipe, whose descriptors the program may have reused, and then loads from it. */
#include "os/unwinder.h"

#include "os/modules.h"
#include "os/own_stack.h"
#include "os/read_memory.h"

#include <libunwind.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <ucontext.h>

/* A damaged stack may go round in a circle. */
enum { MOST_STEPS = 320, BLOCK = 4096, BLOCKS = 16 };

#if defined(__x86_64__)
enum { FRAME_POINTER = UNW_X86_64_RBP, PROGRAM_COUNTER = UNW_X86_64_RIP };
#else
enum { FRAME_POINTER = UNW_AARCH64_X29, PROGRAM_COUNTER = UNW_AARCH64_PC };
#endif

struct walk {
    unw_word_t registers[PROGRAM_COUNTER + 1];
    bool starts_in_call;     /* The counter is then one less than the return address. */
    struct frame_rule *rule; /* if it is not NULL, the walk is one symbolic step, to fill it in */
    uintptr_t *function;     /* if it is not NULL, the walk only finds where the function begins */
    const void *from;        /* or NULL, to visit every frame */
    frame_visitor *visit;
    void *context;
    uintptr_t copied[BLOCKS]; /* the address of each block, or 0 */
    char (*blocks)[BLOCK];    /* copies, to spare system calls */
};

/* A symbolic step starts with these values, which are no addresses, and a load from such a value
 * adds LOADED. The top byte of a result then shows how it was computed. */
#define SYMBOLIC_STACK UINT64_C(0x0180000000000000)
#define SYMBOLIC_FRAME UINT64_C(0x0280000000000000)
#define LOADED UINT64_C(0x0400000000000000)

static unw_addr_space_t space;

static int access_memory(unw_addr_space_t unused, unw_word_t address, unw_word_t *word, int writes,
                         void *context) {
    (void)unused;
    struct walk *walk = context;
    uintptr_t offset = address % BLOCK;
    if (writes || address < BLOCK)
        return -UNW_EINVAL;
    if (walk->rule && address >> 56) {
        *word = address + LOADED;
        return 0;
    }
    if (offset + sizeof *word > BLOCK)
        return read_memory(word, address, sizeof *word) ? 0 : -UNW_EINVAL;
    uintptr_t *copied = &walk->copied[address / BLOCK % BLOCKS];
    char *block = walk->blocks[address / BLOCK % BLOCKS];
    if (*copied != address - offset)
        *copied = read_memory(block, address - offset, BLOCK) ? address - offset : 0;
    memcpy(word, block + offset, sizeof *word);
    return *copied ? 0 : -UNW_EINVAL;
}

static int access_register(unw_addr_space_t unused, unw_regnum_t number, unw_word_t *word,
                           int writes, void *context) {
    (void)unused;
    const struct walk *walk = context;
    if (writes || (size_t)number >= COUNT_OF(walk->registers))
        return -UNW_EBADREG;
    *word = walk->registers[number];
    return 0;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): libunwind sets the signature */
static int find_no_generated_code(unw_addr_space_t unused, unw_word_t *list, void *context) {
    (void)unused, (void)list, (void)context;
    return -UNW_ENOINFO;
}

static void make_space(void) {
    const unw_accessors_t *local = unw_get_accessors(unw_local_addr_space);
    space =
        unw_create_addr_space(&(unw_accessors_t){.find_proc_info = local->find_proc_info,
                                                 .put_unwind_info = local->put_unwind_info,
                                                 .get_dyn_info_list_addr = find_no_generated_code,
                                                 .access_mem = access_memory,
                                                 .access_reg = access_register},
                              0);
    if (!space)
        return;
    unw_set_caching_policy(space, UNW_CACHE_GLOBAL);
#ifdef unw_set_iterate_phdr_function /* Since libunwind 1.8, a new space has none. */
    unw_set_iterate_phdr_function(space, dl_iterate_phdr);
#endif
}

void unwinder_prepare(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_space);
}

static void forget_unloaded_code(void) {
    static _Atomic uint64_t loads_seen;
    uint64_t loads = modules_ever_loaded();
    if (loads_seen != loads)
        unw_flush_cache(space, 0, 0);
    loads_seen = loads;
}

static struct unwound frame_at(unw_cursor_t *cursor, bool is_interrupted) {
    unw_word_t address = 0;
    unw_word_t stack = 0;
    unw_get_reg(cursor, UNW_REG_IP, &address);
    unw_get_reg(cursor, UNW_REG_SP, &stack);
    uintptr_t saved_at = stack - sizeof address;
#ifdef __aarch64__
    unw_save_loc_t saved = {0};
    if (unw_get_save_loc(cursor, UNW_AARCH64_X30, &saved) == 0 && saved.type == UNW_SLT_MEMORY)
        saved_at = saved.u.addr;
#endif
    return (struct unwound){(const char *)address + is_interrupted, (const char *)stack, saved_at,
                            is_interrupted};
}

static bool is_near(unw_word_t value, unw_word_t base, int32_t *offset) {
    *offset = (int32_t)(value - base);
    return (int64_t)(value - base) == *offset;
}

static struct frame_rule take_symbolic_step(unw_cursor_t *cursor) {
    struct frame_rule rule = {HAS_NO_CALLER};
    unw_proc_info_t function;
    unw_word_t cfa = 0;
    unw_word_t frame = 0;
    unw_word_t address = 0;
    /* For code that is in no table, libunwind makes up a function of one byte. */
    if (unw_get_proc_info(cursor, &function) != 0 || function.end_ip - function.start_ip <= 1 ||
        unw_step(cursor) <= 0 || unw_get_reg(cursor, UNW_REG_SP, &cfa) != 0 ||
        unw_get_reg(cursor, FRAME_POINTER, &frame) != 0 ||
        unw_get_reg(cursor, UNW_REG_IP, &address) != 0 ||
        !is_near(address, cfa + LOADED, &rule.return_offset))
        return rule;
    if (is_near(frame, cfa + LOADED, &rule.frame_offset))
        rule.frame_base = FRAME_AT_CFA;
    else if (is_near(frame, SYMBOLIC_FRAME + LOADED, &rule.frame_offset))
        rule.frame_base = FRAME_AT_FRAME;
    if (is_near(cfa, SYMBOLIC_STACK, &rule.cfa_offset))
        rule.cfa_base = CFA_FROM_STACK;
    else if (is_near(cfa, SYMBOLIC_FRAME, &rule.cfa_offset))
        rule.cfa_base = CFA_FROM_FRAME;
    else if (is_near(cfa, SYMBOLIC_FRAME + LOADED, &rule.cfa_offset))
        rule.cfa_base = CFA_SAVED_IN_FRAME;
    return rule;
}

static void take_steps(struct walk *walk) {
    unw_cursor_t cursor;
    unwinder_prepare();
    if (!space)
        return;
    forget_unloaded_code();
    if (unw_init_remote(&cursor, space, walk) != 0)
        return;
    if (walk->function) {
        unw_proc_info_t info;
        *walk->function = unw_get_proc_info(&cursor, &info) == 0 && info.end_ip > info.start_ip + 1
                              ? info.start_ip
                              : 0;
        return;
    }
    if (walk->rule) {
        *walk->rule = take_symbolic_step(&cursor);
        return;
    }
    struct unwound frame = frame_at(&cursor, true);
    frame.is_interrupted = !walk->starts_in_call;
    for (int step = 0; step < MOST_STEPS; step++) {
        if (frame.address == walk->from)
            walk->from = NULL;
        if ((!walk->from && walk->visit(&frame, walk->context)) || unw_step(&cursor) <= 0)
            return;
        frame = frame_at(&cursor, unw_is_signal_frame(&cursor) > 0);
    }
}

/* A handler that walked as well would wait for libunwind's lock, which this thread may hold. */
static void walk_frames(void *context) {
    struct walk *walk = context;
    char blocks[BLOCKS][BLOCK];
    walk->blocks = blocks;
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    take_steps(walk);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void unwind_at(const void *address, const void *stack, const void *frame, frame_visitor *visit,
               void *context) {
    struct walk walk = {.starts_in_call = true, .visit = visit, .context = context};
    walk.registers[PROGRAM_COUNTER] = (uintptr_t)address - 1;
    walk.registers[UNW_REG_SP] = (uintptr_t)stack;
    walk.registers[FRAME_POINTER] = (uintptr_t)frame;
    run_on_own_stack(walk_frames, &walk);
}

struct frame_rule unwind_rule_at(const void *return_address) {
    struct frame_rule rule = {HAS_NO_CALLER};
    struct walk walk = {.rule = &rule};
    walk.registers[PROGRAM_COUNTER] = (uintptr_t)return_address - 1;
    walk.registers[UNW_REG_SP] = SYMBOLIC_STACK;
    walk.registers[FRAME_POINTER] = SYMBOLIC_FRAME;
    run_on_own_stack(walk_frames, &walk);
    return rule;
}

uintptr_t unwind_function_at(const void *return_address) {
    uintptr_t start = 0;
    struct walk walk = {.function = &start};
    walk.registers[PROGRAM_COUNTER] = (uintptr_t)return_address - 1;
    run_on_own_stack(walk_frames, &walk);
    return start;
}

static void take_registers(struct walk *walk, const ucontext_t *context) {
    const mcontext_t *machine = &context->uc_mcontext;
#if defined(__x86_64__)
    static const int order[] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
    for (size_t i = 0; i < COUNT_OF(order); i++)
        walk->registers[i] = (unw_word_t)machine->gregs[order[i]];
#else
    memcpy(walk->registers, machine->regs, sizeof machine->regs);
    walk->registers[UNW_REG_SP] = machine->sp;
    walk->registers[PROGRAM_COUNTER] = machine->pc;
#endif
}

void unwind_signal(const void *signal_context, frame_visitor *visit, void *context) {
    struct walk walk = {.visit = visit, .context = context};
    take_registers(&walk, signal_context);
    run_on_own_stack(walk_frames, &walk);
}

/* The context is taken on our own stack, since on AArch64 it is large. */
static void walk_from_here(void *walk) {
    unw_context_t context;
    unw_getcontext(&context);
    take_registers(walk, (const ucontext_t *)&context);
    walk_frames(walk);
    __asm__ volatile(""); /* A tail call would give up the frame that the context is of. */
}

void unwind_here(const void *from, frame_visitor *visit, void *context) {
    if (from)
        run_on_own_stack(walk_from_here,
                         &(struct walk){.from = from, .visit = visit, .context = context});
}
