#include "os/own_stack.h"

#include "os/signal_hold.h"
#include "util/compiler.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/mman.h>

#if __has_include(<valgrind/valgrind.h>)
#include <valgrind/valgrind.h>
#else
#define VALGRIND_STACK_REGISTER(start, end) 0
#endif

/* Not swapcontext, which sanitizers intercept and unwinders cannot follow. */
#if defined(__x86_64__)
#define SWITCH_AND_CALL                                                                            \
    "push %rbp\n .cfi_def_cfa_offset 16\n .cfi_offset %rbp, -16\n"                                 \
    "mov %rsp, %rbp\n .cfi_def_cfa_register %rbp\n"                                                \
    "mov %rdx, %rsp\n"                                                                             \
    "call *%rsi\n"                                                                                 \
    "mov %rbp, %rsp\n"                                                                             \
    "pop %rbp\n .cfi_def_cfa %rsp, 8\n"
#else
#define SWITCH_AND_CALL                                                                            \
    "stp x29, x30, [sp, -16]!\n .cfi_def_cfa_offset 16\n .cfi_offset 29, -16\n"                    \
    ".cfi_offset 30, -8\n"                                                                         \
    "mov x29, sp\n .cfi_def_cfa_register 29\n"                                                     \
    "mov sp, x2\n"                                                                                 \
    "blr x1\n"                                                                                     \
    "mov sp, x29\n"                                                                                \
    "ldp x29, x30, [sp], 16\n .cfi_def_cfa 31, 0\n .cfi_restore 29\n .cfi_restore 30\n"
#endif

INTERNAL void call_on_stack(void *context, void (*work)(void *context), void *top);
__asm__(".pushsection .text\n .p2align 4\n .globl call_on_stack\n .hidden call_on_stack\n"
        ".type call_on_stack, %function\n"
        "call_on_stack:\n .cfi_startproc\n" SWITCH_AND_CALL "ret\n .cfi_endproc\n"
        ".size call_on_stack, . - call_on_stack\n .popsection");

/* One frame of libdw's takes 150 KB. Only the pages that are used cost memory. */
struct own_stack {
    _Alignas(64) char bytes[1 << 20];
    _Atomic bool is_taken;
    bool is_known_to_valgrind;
    _Atomic(struct own_stack *) next;
};

/* The first stack is static, so that it is there when memory is not. None is ever freed. The list
 * is hand-made, since signal handlers use it. */
static struct own_stack first;

static bool is_on_own_stack(void) {
    for (const struct own_stack *stack = &first; stack; stack = stack->next)
        if ((uintptr_t)__builtin_frame_address(0) - (uintptr_t)stack < sizeof stack->bytes)
            return true;
    return false;
}

static struct own_stack *take_stack(void) {
    for (;; poll(NULL, 0, 1)) {
        for (struct own_stack *stack = &first; stack; stack = stack->next)
            if (!atomic_exchange(&stack->is_taken, true))
                return stack;
        struct own_stack *stack = mmap(NULL, sizeof *stack, PROT_READ | PROT_WRITE,
                                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
        if (stack == MAP_FAILED)
            continue;
        stack->is_taken = true;
        struct own_stack *second = first.next;
        do
            stack->next = second;
        while (!atomic_compare_exchange_weak(&first.next, &second, stack));
        return stack;
    }
}

struct task {
    void (*work)(void *context);
    void *context;
    stack_t signal_stack;
};

/* The kernel takes a signal stack that we have left for unused, and would put the frame of a
 * further fault over the handler that called us. */
static void run_task(void *context) {
    struct task *task = context;
    bool comes_from_signal_stack = task->signal_stack.ss_flags & SS_ONSTACK;
    if (comes_from_signal_stack)
        sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
    task->work(task->context);
    task->signal_stack.ss_flags &= ~SS_ONSTACK;
    if (comes_from_signal_stack)
        sigaltstack(&task->signal_stack, NULL);
}

void run_on_own_stack(void (*work)(void *context), void *context) {
    if (is_on_own_stack()) {
        work(context);
        return;
    }
    int saved_errno = errno;
    struct signal_hold hold;
    signals_hold(&hold, HOLD_ALL_BUT_FAULTS);
    struct own_stack *stack = take_stack();
    char *top = stack->bytes + sizeof stack->bytes;
    if (!stack->is_known_to_valgrind)
        (void)VALGRIND_STACK_REGISTER(stack->bytes, top);
    stack->is_known_to_valgrind = true;
    struct task task = {work, context, .signal_stack = {0}};
    sigaltstack(NULL, &task.signal_stack);
    call_on_stack(&task, run_task, top);
    stack->is_taken = false;
    signals_release(&hold);
    errno = saved_errno;
}

/* 0 on a coroutine's stack, whose size nobody tells. On the main thread the C library reads
 * /proc/self/maps, which is slow, but finds a guard page that the program has put into its stack.
 */
static size_t room_on_thread_stack(void) {
    pthread_attr_t attributes;
    void *lowest = NULL;
    size_t size = 0;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0)
        return 0;
    pthread_attr_getstack(&attributes, &lowest, &size);
    pthread_attr_destroy(&attributes);
    size_t room = (uintptr_t)__builtin_frame_address(0) - (uintptr_t)lowest;
    return room < size ? room : 0;
}

void run_on_ample_stack(void (*work)(void *context), void *context) {
    enum { AMPLE = sizeof first.bytes / 2 };
    if (room_on_thread_stack() >= AMPLE)
        work(context);
    else
        run_on_own_stack(work, context);
}
