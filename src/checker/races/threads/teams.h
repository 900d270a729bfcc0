/* The order that OpenMP promises, for any runtime. A task or a section has its own thread state, so
 * two are concurrent even if one thread runs both. These functions take the race lock. */
#pragma once

#include "checker/races/threads/hooks.h"

/* What a thread is running: its share of a region, or a task. Clocks are left at keys that are made
 * of these ids. */
struct task {
    uint64_t id;
    uint64_t parent;
    uint64_t team;
    uint64_t barriers;  /* that its team has passed */
    uint64_t group;     /* the taskgroup that waits for it */
    bool is_final;      /* its children run at once */
    bool is_undeferred; /* one of a loop's that run one after another */
    uint32_t dependence_count;
    uint32_t writes; /* a bit for each dependence */
    word dependences[MOST_DEPENDENCES];
};

/* A task in progress, on the stack of its thread. */
struct running_task {
    struct task task;
    struct running_task *outer;
    struct thread_state *suspended; /* the thread's state before a task or section */
    const void *handle;             /* the runtime's, of a task */
    unsigned open_groups;
    unsigned serial_regions;
    bool knows_its_thread;
};

/* Around a parallel region, in the thread that meets it. */
uint64_t team_open(void);
void team_close(uint64_t team);

/* Around each thread's share of a region. */
void member_begin(struct running_task *running, uint64_t team);
void member_end(struct running_task *running);

/* Around a region that the runtime leaves to the program's own code. */
void serial_region_begin(void);
void serial_region_end(void);

void barrier_arrive(void);
void barrier_depart(void);

/* section_begin also ends the thread's previous section. */
void section_begin(void);
void section_end(void);

/* Called by a task's parent, which then adds its dependences. */
void task_create(struct task *task);
void task_depend(struct task *task, word address, bool writes);

/* For a copy of a task, once its parent has filled that in. */
void task_renew(struct task *task);

/* For the rest of an untied task. False unless the thread is running the one with that handle. */
bool task_continue(struct task *task, const void *handle);

bool is_in_final_task(void);

void task_begin(struct running_task *running, const struct task *task);
void task_end(struct running_task *running);

/* After a taskwait, or a task that was not deferred. */
void await_children(void);

void group_begin(void);
void group_end(void);

/* Around a taskloop. The first returns whether its tasks run at once, and the second `result`. */
bool task_loop_begin(bool has_group, bool is_undeferred);
word task_loop_end(bool has_group, bool is_undeferred, word result);

/* With its thread's number, a task may pick memory that the thread's other tasks use too. */
void task_asks_for_thread(void);
