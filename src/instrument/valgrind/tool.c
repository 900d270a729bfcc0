/* A Valgrind tool that records the program's accesses to watched pages. It is linked with
 * Valgrind's core, so the executable is under the GNU General Public License, version 2. */
#include "instrument/recorder.h"
#include "os/module_kinds.h"

#include <pub_tool_basics.h>

#include <pub_tool_aspacemgr.h>
#include <pub_tool_libcbase.h>
#include <pub_tool_libcprint.h>
#include <pub_tool_machine.h>
#include <pub_tool_mallocfree.h>
#include <pub_tool_options.h>
#include <pub_tool_stacktrace.h>
#include <pub_tool_threadstate.h>
#include <pub_tool_tooliface.h>

static struct feed feed = {FEED_VERSION, .is_fed = true, .mask = MAP_SIZE - 1};

/* For threads that have no recorder. Its keys are all 0, so nothing is added to it. */
static struct recorder no_recorder = {.pauses = 1};

static struct recorder **recorders; /* by thread */
static struct recorder *running = &no_recorder;

enum owner { THE_PROGRAM, LANGUAGE_RUNTIME, THE_C_LIBRARY, ANOTHER };

static bool is_among(const HChar *name, const char *const *prefixes, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (VG_(strncmp)(name, prefixes[i], VG_(strlen)(prefixes[i])) == 0)
            return true;
    return false;
}

#define IS_AMONG(name, ...)                                                                        \
    is_among(name, (const char *const[]){__VA_ARGS__},                                             \
             COUNT_OF(((const char *const[]){__VA_ARGS__})))

static enum owner owner_of(Addr code) {
    const NSegment *segment = VG_(am_find_nsegment)(code);
    const HChar *path = segment ? VG_(am_get_filename)(segment) : NULL;
    const HChar *slash = path ? VG_(strrchr)(path, '/') : NULL;
    if (!slash)
        return THE_PROGRAM;
    if (VG_(strstr)(path, "/rmaguard/backend-") ||
        IS_AMONG(slash + 1, MPI_MODULES, MPI_BINDING_MODULES, OPENMP_MODULES, "librmaguard",
                 "vgpreload", HELPER_MODULES))
        return ANOTHER;
    if (IS_AMONG(slash + 1, C_LIBRARY_MODULES))
        return THE_C_LIBRARY;
    return IS_AMONG(slash + 1, LANGUAGE_MODULES) ? LANGUAGE_RUNTIME : THE_PROGRAM;
}

/* A call would cost generated code all its registers. So that code only appends each access to a
 * buffer, whose bytes `feed.buffered_bytes` counts. The accesses are the running thread's. */
enum { DRAIN_THRESHOLD = 512, MOST_IN_BLOCK = 1024, SIZE_SHIFT = 52 };

/* Calls and returns are entries too, with the stack pointer for `first` and one of these for a
 * size. A call has its return address for a key. */
enum { CALL_ENTRY = 0xffe, RETURN_ENTRY = 0xfff };

static struct buffered_access {
    HWord first;
    HWord size_and_key; /* 0 if it did not happen */
} access_buffer[DRAIN_THRESHOLD + MOST_IN_BLOCK];

static void drain_buffer(void) {
    const struct buffered_access *end = access_buffer + feed.buffered_bytes / sizeof *access_buffer;
    struct recorder *recorder = running;
    const uint64_t mask = feed.mask;
    for (const struct buffered_access *each = access_buffer; each < end; each++) {
        const HWord size = each->size_and_key >> SIZE_SHIFT;
        const HWord key = each->size_and_key & ((1UL << SIZE_SHIFT) - 1);
        if (size < CALL_ENTRY) {
            if (feed.map[each->first >> PAGE_BITS & mask] && size)
                recorder_note(&feed, recorder, key, each->first, each->first + size);
        } else if (recorder->pauses) { /* Our own code may be on another stack. */
            continue;
        } else if (size == CALL_ENTRY) {
            recorder_call(recorder, key, each->first);
        } else {
            recorder_unwind(recorder, each->first);
        }
    }
    feed.buffered_bytes = 0;
}

static void note_for_caller(ThreadId thread, unsigned traits, Addr first, SizeT size) {
    enum { MOST_FRAMES = 16 };
    struct recorder *recorder = recorders[thread];
    if (!recorder || recorder->pauses || !size)
        return;
    Addr frames[MOST_FRAMES];
    UInt count = VG_(get_StackTrace)(thread, frames, MOST_FRAMES, NULL, NULL, 0);
    for (UInt i = 0; i < count; i++) {
        enum owner owner = owner_of(frames[i]);
        if (owner == THE_PROGRAM)
            recorder_note(&feed, recorder, access_key(frames[i] + 1, traits | ACCESS_IN_CALL),
                          first, first + size);
        if (owner == THE_PROGRAM || owner == ANOTHER)
            return;
    }
}

/* Unwinding is slow, so only windows and buffers are worth it. */
static void note_runtime_access(HWord traits, HWord first, HWord size) {
    drain_buffer();
    note_for_caller(VG_(get_running_tid)(), (unsigned)traits, first, size);
}

static void explain_instruction(HWord address) {
    VG_(printf)
    ("rmaguard: Valgrind cannot run the instruction at 0x%lx, so memory is not checked. Build "
     "without AVX-512 or -march=native, or with -fsanitize=thread, which needs no engine.\n",
     address);
}

/* One block on its way through instrumentation. */
struct block {
    IRSB *out;
    Addr instruction;
    Addr next_instruction;
    enum owner owner;
    bool is_atomic;
    IRExpr *bytes_before; /* NULL until the block has an access */
    IRExpr *first_entry;
    HWord buffered_bytes;
    HWord counted; /* of those bytes, in `feed.buffered_bytes` */
};

static IRExpr *computed(const struct block *block, IRExpr *value) {
    IRTemp temporary = newIRTemp(block->out->tyenv, typeOfIRExpr(block->out->tyenv, value));
    addStmtToIRSB(block->out, IRStmt_WrTmp(temporary, value));
    return IRExpr_RdTmp(temporary);
}

static IRExpr *combined(const struct block *block, IROp operation, IRExpr *left, IRExpr *right) {
    return computed(block, IRExpr_Binop(operation, left, right));
}

static IRExpr *loaded(const struct block *block, IRType type, IRExpr *address) {
    return computed(block, IRExpr_Load(Iend_LE, type, address));
}

static IRExpr *plus(const struct block *block, IRExpr *value, HWord constant) {
    return combined(block, Iop_Add64, value, mkIRExpr_HWord(constant));
}

static void add_store(const struct block *block, IRExpr *address, IRExpr *value) {
    addStmtToIRSB(block->out, IRStmt_Store(Iend_LE, address, value));
}

static IRExpr *variable(const struct block *block, const void *address) {
    return loaded(block, Ity_I64, mkIRExpr_HWord((HWord)address));
}

#define CALL_OF(helper, arguments)                                                                 \
    unsafeIRDirty_0_N(0, #helper, VG_(fnptr_to_fnentry)((void *)(helper)), arguments)

static void begin_appending(struct block *block) {
    IRDirty *call = CALL_OF(drain_buffer, mkIRExprVec_0());
    call->guard =
        combined(block, Iop_CmpLT64U, mkIRExpr_HWord(DRAIN_THRESHOLD * sizeof *access_buffer),
                 variable(block, &feed.buffered_bytes));
    call->mFx = Ifx_Modify;
    call->mAddr = mkIRExpr_HWord((HWord)&feed.buffered_bytes);
    call->mSize = sizeof feed.buffered_bytes;
    addStmtToIRSB(block->out, IRStmt_Dirty(call));
    block->bytes_before = variable(block, &feed.buffered_bytes);
    block->first_entry = plus(block, block->bytes_before, (HWord)access_buffer);
    block->buffered_bytes = block->counted = 0;
}

/* Before the block may be left. */
static void commit_appended(struct block *block) {
    if (block->counted != block->buffered_bytes)
        add_store(block, mkIRExpr_HWord((HWord)&feed.buffered_bytes),
                  plus(block, block->bytes_before, block->buffered_bytes));
    block->counted = block->buffered_bytes;
}

static void append_access(struct block *block, IRExpr *address, HWord size_and_key,
                          IRExpr *condition) {
    if (!block->bytes_before || block->buffered_bytes == MOST_IN_BLOCK * sizeof *access_buffer) {
        commit_appended(block);
        begin_appending(block);
    }
    IRExpr *value = mkIRExpr_HWord(size_and_key);
    if (condition)
        value = computed(block, IRExpr_ITE(condition, value, mkIRExpr_HWord(0)));
    add_store(block, plus(block, block->first_entry, block->buffered_bytes), address);
    add_store(block, plus(block, block->first_entry, block->buffered_bytes + sizeof(HWord)), value);
    block->buffered_bytes += sizeof *access_buffer;
}

static IRExpr *is_watched(const struct block *block, IRExpr *address) {
    IRExpr *page = combined(block, Iop_Shr64, address, IRExpr_Const(IRConst_U8(PAGE_BITS)));
    IRExpr *entry = plus(block, combined(block, Iop_And64, page, mkIRExpr_HWord(MAP_SIZE - 1)),
                         (HWord)feed.map);
    return combined(block, Iop_CmpNE8, loaded(block, Ity_I8, entry), IRExpr_Const(IRConst_U8(0)));
}

/* `condition` may be NULL. */
static void add_access(struct block *block, IRExpr *address, Int size, unsigned traits,
                       IRExpr *condition) {
    traits |= block->is_atomic ? ACCESS_IS_ATOMIC : 0;
    if (block->owner == THE_PROGRAM)
        append_access(block, address,
                      (HWord)size << SIZE_SHIFT | access_key(block->instruction + 1, traits),
                      condition);
    if (block->owner != LANGUAGE_RUNTIME)
        return;
    IRDirty *call = CALL_OF(note_runtime_access, mkIRExprVec_3(mkIRExpr_HWord(traits), address,
                                                               mkIRExpr_HWord((HWord)size)));
    call->guard = is_watched(block, address);
    if (condition)
        call->guard = combined(block, Iop_And1, call->guard, condition);
    addStmtToIRSB(block->out, IRStmt_Dirty(call));
}

static void add_fence(const struct block *block) {
    if (block->owner < THE_C_LIBRARY)
        add_store(block,
                  plus(block, variable(block, &running), offsetof(struct recorder, has_fenced)),
                  IRExpr_Const(IRConst_U8(1)));
}

static Int size_of(const struct block *block, const IRExpr *value) {
    return sizeofIRType(typeOfIRExpr(block->out->tyenv, value));
}

static void add_atomic(struct block *block, IRExpr *address, Int size) {
    add_access(block, address, size, ACCESS_STORES, NULL);
    add_fence(block);
}

/* A locked instruction is a load and then a compare-and-swap. */
static bool is_atomic_instruction(const IRSB *in, Int mark) {
    for (Int i = mark + 1; i < in->stmts_used && in->stmts[i]->tag != Ist_IMark; i++)
        if (in->stmts[i]->tag == Ist_CAS || in->stmts[i]->tag == Ist_LLSC)
            return true;
    return false;
}

static void add_accesses_of(struct block *block, const IRStmt *statement) {
    const IRExpr *value = statement->tag == Ist_WrTmp ? statement->Ist.WrTmp.data : NULL;
    if (value && value->tag == Iex_Load) {
        add_access(block, value->Iex.Load.addr, sizeofIRType(value->Iex.Load.ty), 0, NULL);
    } else if (statement->tag == Ist_Store) {
        add_access(block, statement->Ist.Store.addr, size_of(block, statement->Ist.Store.data),
                   ACCESS_STORES, NULL);
    } else if (statement->tag == Ist_StoreG) {
        const IRStoreG *store = statement->Ist.StoreG.details;
        add_access(block, store->addr, size_of(block, store->data), ACCESS_STORES, store->guard);
    } else if (statement->tag == Ist_LoadG) {
        const IRLoadG *load = statement->Ist.LoadG.details;
        IRType in_memory = Ity_INVALID;
        typeOfIRLoadGOp(load->cvt, &(IRType){Ity_INVALID}, &in_memory);
        add_access(block, load->addr, sizeofIRType(in_memory), 0, load->guard);
    } else if (statement->tag == Ist_CAS) {
        const IRCAS *swap = statement->Ist.CAS.details;
        add_atomic(block, swap->addr, size_of(block, swap->dataLo) * (swap->dataHi ? 2 : 1));
    } else if (statement->tag == Ist_LLSC && statement->Ist.LLSC.storedata) {
        add_atomic(block, statement->Ist.LLSC.addr, size_of(block, statement->Ist.LLSC.storedata));
    } else if (statement->tag == Ist_MBE && statement->Ist.MBE.event == Imbe_Fence) {
        add_fence(block);
    } else if (statement->tag == Ist_Dirty && statement->Ist.Dirty.details->mFx != Ifx_None) {
        const IRDirty *call = statement->Ist.Dirty.details;
        add_access(block, call->mAddr, call->mSize, call->mFx == Ifx_Read ? 0 : ACCESS_STORES,
                   call->guard);
    }
}

/* Any code may return to the program. */
static void add_call_or_return(struct block *block, IRJumpKind kind, const VexGuestLayout *layout) {
    if (kind != Ijk_Ret && (kind != Ijk_Call || block->owner != THE_PROGRAM))
        return;
    append_access(block, computed(block, IRExpr_Get(layout->offset_SP, Ity_I64)),
                  kind == Ijk_Ret ? (HWord)RETURN_ENTRY << SIZE_SHIFT
                                  : (HWord)CALL_ENTRY << SIZE_SHIFT | block->next_instruction,
                  NULL);
}

/* Each access is noted after it has happened, so one that faults is not. */
static IRSB *instrument(VgCallbackClosure *closure, IRSB *in, const VexGuestLayout *layout,
                        const VexGuestExtents *extents, const VexArchInfo *processor,
                        IRType guest_word, IRType host_word) {
    (void)closure, (void)extents, (void)processor, (void)guest_word, (void)host_word;
    struct block block = {deepCopyIRSBExceptStmts(in), .owner = ANOTHER};
    for (Int i = 0; i < in->stmts_used; i++) {
        IRStmt *statement = in->stmts[i];
        if (statement->tag == Ist_IMark) {
            if ((statement->Ist.IMark.addr ^ block.instruction) >> PAGE_BITS)
                block.owner = owner_of(statement->Ist.IMark.addr);
            block.instruction = statement->Ist.IMark.addr;
            block.next_instruction = block.instruction + statement->Ist.IMark.len;
            block.is_atomic = is_atomic_instruction(in, i);
        }
        if (statement->tag == Ist_Exit)
            commit_appended(&block);
        addStmtToIRSB(block.out, statement);
        add_accesses_of(&block, statement);
    }
    add_call_or_return(&block, in->jumpkind, layout);
    commit_appended(&block);
    if (in->jumpkind == Ijk_NoDecode)
        addStmtToIRSB(block.out, IRStmt_Dirty(CALL_OF(explain_instruction,
                                                      mkIRExprVec_1(deepCopyIRExpr(in->next)))));
    return block.out;
}

static void before_kernel_reads(CorePart part, ThreadId thread, const HChar *what, Addr first,
                                SizeT size) {
    if (part == Vg_CoreSysCall && VG_(strncmp)(what, "futex", sizeof "futex" - 1) != 0)
        note_for_caller(thread, 0, first, size);
}

static void after_kernel_writes(CorePart part, ThreadId thread, Addr first, SizeT size) {
    if (part == Vg_CoreSysCall)
        note_for_caller(thread, ACCESS_STORES, first, size);
}

static void switch_to(ThreadId thread, ULong blocks_done) {
    (void)blocks_done;
    running = recorders[thread] ? recorders[thread] : &no_recorder;
}

static void switch_from(ThreadId thread, ULong blocks_done) {
    (void)thread, (void)blocks_done;
    drain_buffer();
}

static void forget_thread(ThreadId thread) {
    recorders[thread] = NULL;
}

static Bool answer(ThreadId thread, UWord *request, UWord *result) {
    if (request[0] == REQUEST_FEED)
        *result = (UWord)&feed;
    else if (request[0] == REQUEST_USE_RECORDER)
        recorders[thread] = (struct recorder *)request[1];
    else if (request[0] != REQUEST_CATCH_UP) /* Leaving the program's code has done that. */
        return False;
    switch_to(thread, 0);
    return True;
}

static void start(void) {
    VG_(clo_vex_control).guest_chase = False; /* so that every call ends a block */
    recorders = VG_(calloc)("rmaguard.recorders", VG_N_THREADS, sizeof(void *));
}

static void finish(Int status) {
    (void)status;
}

static void introduce(void) {
    VG_(details_name)("rmaguard");
    VG_(details_version)(RMAGUARD_VERSION);
    VG_(details_description)("records accesses to the memory of MPI windows and buffers");
    VG_(details_copyright_author)("Under the GNU General Public License, version 2.");
    VG_(details_bug_reports_to)("the maintainers of rmaguard");
    VG_(basic_tool_funcs)(start, instrument, finish);
    VG_(needs_client_requests)(answer);
    VG_(track_start_client_code)(switch_to);
    VG_(track_stop_client_code)(switch_from);
    VG_(track_pre_thread_ll_exit)(forget_thread);
    VG_(track_pre_mem_read)(before_kernel_reads);
    VG_(track_post_mem_write)(after_kernel_writes);
}

VG_DETERMINE_INTERFACE_VERSION(introduce)
