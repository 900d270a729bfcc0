#include "checker/races/threads/llvm_openmp.h"

#include "checker/races/threads/teams.h"
#include "util/arithmetic.h"

#include <stdarg.h>
#include <stdlib.h>

/* X(name, what comes before it, and after). */
#define WAITS(X)                                                                                   \
    X(__kmpc_barrier, barrier_arrive(), barrier_depart())                                          \
    X(__kmpc_cancel_barrier, barrier_arrive(), barrier_depart())                                   \
    X(__kmpc_copyprivate, barrier_arrive(), barrier_depart())                                      \
    X(__kmpc_serialized_parallel, submit_accesses(), serial_region_begin())                        \
    X(__kmpc_end_serialized_parallel, submit_accesses(), serial_region_end())                      \
    X(__kmpc_omp_taskwait, submit_accesses(), await_children())                                    \
    X(__kmpc_omp_wait_deps, submit_accesses(), await_children())                                   \
    X(__kmpc_omp_taskwait_deps_51, submit_accesses(), await_children())                            \
    X(__kmpc_taskgroup, submit_accesses(), group_begin())                                          \
    X(__kmpc_end_taskgroup, submit_accesses(), group_end())

#define TASKS(X) X(__kmpc_omp_task) X(__kmpc_omp_task_with_deps) X(__kmpc_taskloop)
#define HOOKS(X) WAITS(X) TASKS(X) X(__kmpc_fork_call) X(__kmpc_omp_task_alloc)

enum { HOOKS(HOOK_ID) HOOK_COUNT };

static struct redirection hooks[HOOK_COUNT];
static int (*invoke)(word function, int global_id, int id, int count, void **arguments,
                     void **exit_frame);

WAITS(HOOK_BETWEEN)

struct region_call {
    word function;
    int count;
    void **arguments;
    uint64_t team;
};

static void run_member(const int *global_id, const int *id, const struct region_call *call) {
    struct running_task running;
    member_begin(&running, call->team);
    invoke(call->function, *global_id, *id, call->count, call->arguments, &(void *){NULL});
    member_end(&running);
}

static void hook___kmpc_fork_call(void *place, int count, word function, ...) {
    void **arguments = __builtin_alloca((size_t)(count + 1) * sizeof *arguments);
    va_list list;
    va_start(list, function);
    for (int i = 0; i < count; i++)
        arguments[i] = va_arg(list, void *);
    va_end(list);
    struct region_call call = {function, count, arguments, team_open()};
    ((void (*)(void *, int, word, ...))hooks[HOOK___kmpc_fork_call].original)(
        place, 1, (word)run_member, &call);
    team_close(call.team);
}

/* The start of what the compiler and the runtime share. */
struct runtimes_task {
    char *shared;
    word function;
    int32_t part;
    uint32_t head_at; /* in their padding: our head's distance from `shared` */
};

/* Our header. It lies after the task's shared variables, so the runtime frees and copies it. */
struct task_head {
    struct task task;
    word function;
    bool is_submitted;
    bool is_of_loop;
};

static struct task_head *head_of(const struct runtimes_task *task) {
    return (struct task_head *)(void *)(task->shared + task->head_at);
}

/* A task that was not submitted is run by the program's own code, or not known to us. */
static word run_task(word global_id, struct runtimes_task *task) {
    struct task_head *head = head_of(task);
    word (*function)(word, struct runtimes_task *) = (__typeof__(function))head->function;
    if (!head->is_submitted)
        return function(global_id, task);
    struct running_task running;
    task_begin(&running, &head->task);
    running.handle = task;
    if (head->is_of_loop)
        running.task.id = hash_mix(running.task.id, (word)task);
    word result = function(global_id, task);
    task_end(&running);
    if (head->is_of_loop)
        forget_memory((word)task, (word)head - (word)task);
    return result;
}

/* The runtime gives out the memory of earlier tasks. */
static word hook___kmpc_omp_task_alloc(PARAMETERS(6)) {
    enum { IS_FINAL = 1 << 1, DETACHES = 1 << 6 };
    const word head_at = round_up(argument5, _Alignof(struct task_head));
    const struct task_head head = {.task.is_final = argument3 & IS_FINAL, .function = argument6};
    if (argument3 & DETACHES)
        assume_threads_in_order();
    argument5 = head_at + sizeof head;
    argument6 = (word)run_task;
    struct runtimes_task *task = (void *)ORIGINAL(__kmpc_omp_task_alloc, 6);
    task->head_at = (uint32_t)head_at;
    *head_of(task) = head;
    forget_memory((word)task, (word)head_of(task) - (word)task);
    return (word)task;
}

/* NULL for a task that we did not allocate. An untied task submits itself to go on. */
static struct task_head *submit(word handle) {
    const struct runtimes_task *task = (const void *)handle;
    if (task->function != (word)run_task) {
        assume_threads_in_order();
        return NULL;
    }
    struct task_head *head = head_of(task);
    bool is_final = head->task.is_final;
    if (!task_continue(&head->task, task))
        task_create(&head->task);
    head->task.is_final |= is_final;
    head->is_submitted = true;
    return head;
}

static word after_submission(word result) {
    if (is_in_final_task())
        await_children();
    return result;
}

static word hook___kmpc_omp_task(PARAMETERS(3)) {
    submit(argument3);
    return after_submission(ORIGINAL(__kmpc_omp_task, 3));
}

static void add_dependences(struct task *task, word count, word list) {
    enum { READS = 1 };
    const struct {
        word address;
        size_t size;
        uint8_t kind;
    } *dependences = (const void *)list;
    for (int i = 0; i < (int)count; i++)
        task_depend(task, dependences[i].address, dependences[i].kind != READS);
}

static word hook___kmpc_omp_task_with_deps(PARAMETERS(7)) {
    struct task_head *head = submit(argument3);
    if (head) {
        add_dependences(&head->task, argument4, argument5);
        add_dependences(&head->task, argument6, argument7);
    }
    return after_submission(ORIGINAL(__kmpc_omp_task_with_deps, 7));
}

static word hook___kmpc_taskloop(PARAMETERS(11)) {
    bool has_group = !(int)argument8;
    bool is_undeferred = task_loop_begin(has_group, !(int)argument4);
    struct task_head *head = submit(argument3);
    if (head) {
        head->is_of_loop = true;
        head->task.is_undeferred = is_undeferred;
    }
    return task_loop_end(has_group, is_undeferred, ORIGINAL(__kmpc_taskloop, 11));
}

static struct redirection hooks[HOOK_COUNT] = {HOOKS(HOOK_ENTRY)};

bool follow_llvm_openmp(const void *caller) {
    if (!invoke)
        invoke = (__typeof__(invoke))imports_definition("__kmp_invoke_microtask");
    if (invoke)
        hooks_install(hooks, HOOK_COUNT, caller);
    return invoke;
}
