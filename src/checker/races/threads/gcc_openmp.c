#include "checker/races/threads/gcc_openmp.h"

#include "checker/races/threads/teams.h"
#include "util/arithmetic.h"

/* clang-format off */
#define LOOP_REGIONS(X, kind) X(GOMP_parallel_loop_##kind) X(GOMP_parallel_loop_nonmonotonic_##kind)
#define REGIONS(X)                                                                                 \
    X(GOMP_parallel) X(GOMP_parallel_sections) X(GOMP_teams_reg)                                   \
    X(GOMP_parallel_loop_static) X(GOMP_parallel_loop_maybe_nonmonotonic_runtime)                  \
    LOOP_REGIONS(X, dynamic) LOOP_REGIONS(X, guided) LOOP_REGIONS(X, runtime)

#define BARRIERS(X)                                                                                \
    X(GOMP_barrier) X(GOMP_barrier_cancel) X(GOMP_loop_end) X(GOMP_loop_end_cancel)                \
    X(GOMP_sections_end) X(GOMP_sections_end_cancel) X(GOMP_workshare_task_reduction_unregister)

/* X(name, what follows it). */
#define WAITS(X)                                                                                   \
    X(GOMP_taskwait, await_children) X(GOMP_taskwait_depend, await_children)                       \
    X(GOMP_taskgroup_start, group_begin) X(GOMP_taskgroup_end, group_end)

#define SECTIONS(X) X(GOMP_sections_start) X(GOMP_sections2_start) X(GOMP_sections_next)
#define THREAD_NUMBERS(X) X(omp_get_thread_num) X(omp_get_thread_num_)
#define TASK_LOOPS(X) X(GOMP_taskloop) X(GOMP_taskloop_ull)

#define HOOKS(X)                                                                                   \
    REGIONS(X) BARRIERS(X) SECTIONS(X) WAITS(X) THREAD_NUMBERS(X) TASK_LOOPS(X)                    \
    X(GOMP_task) X(GOMP_parallel_reductions)
/* clang-format on */

enum { HOOKS(HOOK_ID) HOOK_COUNT };

static struct redirection hooks[HOOK_COUNT];

/* The runtime reads and writes the first words of what it takes for the program's data. */
enum { MIRRORED = 3 };

struct work {
    word mirror[MIRRORED];
    void (*function)(void *data);
    void *data;
    uint64_t team;
};

static void run_member(void *context) {
    const struct work *work = context;
    struct running_task running;
    member_begin(&running, work->team);
    work->function(work->data);
    member_end(&running);
}

#define REGION_WITH(name, first_word)                                                              \
    static word hook_##name(PARAMETERS(8)) {                                                       \
        if (!is_programs_call())                                                                   \
            return ORIGINAL(name, 8);                                                              \
        struct work work = {                                                                       \
            {first_word}, (void (*)(void *))argument1, (void *)argument2, team_open()};            \
        argument1 = (word)run_member;                                                              \
        argument2 = (word)&work;                                                                   \
        word result = ORIGINAL(name, 8);                                                           \
        team_close(work.team);                                                                     \
        return result;                                                                             \
    }
#define REGION(name) REGION_WITH(name, 0)
REGIONS(REGION)
REGION_WITH(GOMP_parallel_reductions, *(word *)argument2)

#define BARRIER(name) HOOK_BETWEEN(name, barrier_arrive(), barrier_depart())
BARRIERS(BARRIER)

#define SECTION(name) HOOK_BETWEEN(name, , ((unsigned)result ? section_begin : section_end)())
SECTIONS(SECTION)

#define WAIT(name, then) HOOK_BETWEEN(name, submit_accesses(), then())
WAITS(WAIT)

#define THREAD_NUMBER(name)                                                                        \
    static word hook_##name(void) {                                                                \
        task_asks_for_thread();                                                                    \
        return ORIGINAL(name, 0);                                                                  \
    }
THREAD_NUMBERS(THREAD_NUMBER)

/* Our header, before the program's data in the runtime's copy of that. */
struct task_head {
    struct work work;
    struct task task;
    void (*copy)(void *to, void *from);
    size_t size;
    size_t offset;
    bool is_of_loop;
};

/* A copy constructor's accesses are the parent's, and come before the task. */
static void copy_task(void *to, void *from) {
    struct task_head *head = memcpy(to, from, sizeof *head);
    void *data = (char *)to + head->offset;
    if (head->copy)
        head->copy(data, head->work.data);
    else if (head->size)
        memcpy(data, head->work.data, head->size);
    if (head->copy || head->is_of_loop)
        task_renew(&head->task);
}

static void run_task(void *context) {
    const struct task_head *head = context;
    void *data = (char *)context + head->offset;
    struct running_task running;
    if (head->is_of_loop) /* its bounds */
        memcpy(data, head->work.mirror, 2 * sizeof(word));
    task_begin(&running, &head->task);
    head->work.function(data);
    task_end(&running);
    forget_memory((word)data, head->size);
}

/* The first five arguments of all calls that make tasks. */
static void put_head(struct task_head *head, word *function, word *data, word *copy, word *size,
                     word *alignment) {
    *alignment = larger(*alignment, _Alignof(struct task_head));
    *head = (struct task_head){{.function = (void (*)(void *)) * function, .data = (void *)*data},
                               .copy = (void (*)(void *, void *)) * copy,
                               .size = *size,
                               .offset = round_up(sizeof *head, *alignment)};
    task_create(&head->task);
    *function = (word)run_task;
    *data = (word)head;
    *copy = (word)copy_task;
    *size += head->offset;
}

#define PUT_HEAD(head) put_head(head, &argument1, &argument2, &argument3, &argument4, &argument5)

/* The short form has the count, that of writers, and the addresses. The long one has 0, the count,
 * those of writers, of exclusive ones and of readers, the addresses, and then objects. */
static void add_dependences(struct task *task, const word *list) {
    enum { READS = 1 };
    bool is_long = list[0] == 0;
    word count = list[is_long];
    word writers = is_long ? list[2] + list[3] : list[1];
    word plain = is_long ? writers + list[4] : count;
    const word *addresses = list + (is_long ? 5 : 2);
    for (word i = 0; i < count; i++) {
        const word *object = (const word *)addresses[i];
        task_depend(task, i < plain ? addresses[i] : object[0],
                    i < plain ? i < writers : object[1] != READS);
    }
}

enum { DEPENDS = 1 << 3, HAS_NO_GROUP = 1 << 11, REDUCES = 1 << 12, DETACHES = 1 << 13 };
enum { IS_FINAL = 1 << 1, MAY_BE_DEFERRED = 1 << 10 };

static word hook_GOMP_task(PARAMETERS(10)) {
    if (argument7 & DETACHES)
        assume_threads_in_order();
    if (!is_programs_call() || argument7 & DETACHES)
        return ORIGINAL(GOMP_task, 10);
    struct task_head head;
    PUT_HEAD(&head);
    head.task.is_final |= (argument7 & IS_FINAL) != 0;
    if (argument7 & DEPENDS)
        add_dependences(&head.task, (const word *)argument8);
    word result = ORIGINAL(GOMP_task, 10);
    if (!(uint8_t)argument6 || is_in_final_task())
        await_children();
    return result;
}

#define TASK_LOOP(name)                                                                            \
    static word hook_##name(PARAMETERS(11)) {                                                      \
        if (!is_programs_call())                                                                   \
            return ORIGINAL(name, 11);                                                             \
        struct task_head head;                                                                     \
        bool has_group = !(argument6 & HAS_NO_GROUP);                                              \
        bool is_undeferred = task_loop_begin(has_group, !(argument6 & MAY_BE_DEFERRED));           \
        PUT_HEAD(&head);                                                                           \
        head.is_of_loop = true;                                                                    \
        head.task.is_undeferred = is_undeferred;                                                   \
        if (argument6 & REDUCES)                                                                   \
            memcpy(head.work.mirror, head.work.data, sizeof head.work.mirror);                     \
        return task_loop_end(has_group, is_undeferred, ORIGINAL(name, 11));                        \
    }
TASK_LOOPS(TASK_LOOP)

static struct redirection hooks[HOOK_COUNT] = {HOOKS(HOOK_ENTRY)};

void follow_gcc_openmp(const void *caller) {
    hooks_install(hooks, HOOK_COUNT, caller);
}
