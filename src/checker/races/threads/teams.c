#include "checker/races/threads/teams.h"

#include "checker/races/accesses/recording.h"
#include "checker/races/accesses/watched_memory.h"

enum purpose { START, END, CHILDREN, GROUP, READERS, WRITERS, FIRST_BARRIER };

static _Atomic uint64_t last_id;
static _Thread_local struct running_task *innermost;
static _Thread_local struct running_task outside_regions;

static uint64_t new_id(void) {
    return hash_mix(0, ++last_id);
}

static uintptr_t key(uint64_t id, uint64_t purpose) {
    return hash_mix(id, purpose);
}

static uintptr_t thread_key(void) {
    return (uintptr_t)&outside_regions;
}

static struct running_task *current(void) {
    if (!innermost && !outside_regions.task.id)
        outside_regions.task.id = outside_regions.task.team = new_id();
    return innermost ? innermost : &outside_regions;
}

static void push(struct running_task *running, const struct task *task) {
    *running = (struct running_task){*task, .outer = innermost};
    innermost = running;
}

uint64_t team_open(void) {
    uint64_t team = new_id();
    BEFORE (thread) {
        watch_all_memory();
        thread_release_to(thread, key(team, START));
    }
    return team;
}

void team_close(uint64_t team) {
    AFTER (thread) {
        thread->is_idle = false;
        thread_acquire_from(thread, key(team, END));
    }
}

void member_begin(struct running_task *running, uint64_t team) {
    push(running, &(struct task){new_id(), .team = team});
    if (!known_thread_state && is_programs_call()) { /* A new worker is after nothing else. */
        thread_states_lock();
        thread_adopt(thread_fork(NULL));
        thread_states_unlock();
    }
    BEFORE (thread) {
        thread->is_idle = false;
        thread_acquire_from(thread, key(team, START));
    }
}

void member_end(struct running_task *running) {
    section_end();
    BEFORE (thread) {
        thread_acquire_from(thread, thread_key());
        thread_release_to(thread, key(running->task.team, END));
        thread->is_idle = !running->outer;
        forget_stack_below(running);
    }
    innermost = running->outer;
}

void serial_region_begin(void) {
    current()->serial_regions++;
}

void serial_region_end(void) {
    barrier_depart();
    current()->serial_regions -= current()->serial_regions > 0;
}

static uintptr_t barrier_key(const struct task *task) {
    return key(task->team, FIRST_BARRIER + task->barriers);
}

void barrier_arrive(void) {
    section_end();
    BEFORE (thread)
        thread_release_to(thread, barrier_key(&current()->task));
}

/* A thread with no team of ours may be in a region that began before MPI did. */
void barrier_depart(void) {
    struct running_task *running = current();
    AFTER (thread) {
        if (running == &outside_regions)
            thread_acquire_all(thread);
        thread_acquire_from(thread, barrier_key(&running->task));
    }
    running->task.barriers += !running->serial_regions;
}

/* `parent` may be NULL. Without memory the thread keeps its own state. */
static struct thread_state *switch_thread(struct running_task *running, struct thread_state *own,
                                          struct thread_state *parent) {
    struct thread_state *thread = thread_fork(parent);
    if (!thread)
        return own;
    running->suspended = own;
    thread_adopt(thread);
    return thread;
}

static void switch_back(struct running_task *running, struct thread_state *thread) {
    if (running->knows_its_thread)
        thread_release_to(thread, thread_key());
    running->knows_its_thread = false;
    if (running->suspended) {
        thread_adopt(running->suspended);
        thread_retire(thread);
    }
    running->suspended = NULL;
    forget_stack_below(running);
}

static void finish_section(struct running_task *running, struct thread_state *thread) {
    thread_release_to(thread, key(running->task.id, END));
    switch_back(running, thread);
}

void section_begin(void) {
    struct running_task *running = innermost;
    BEFORE (thread) {
        if (running && running->suspended && !running->task.parent)
            finish_section(running, thread);
        if (running && !running->task.parent)
            switch_thread(running, own_thread_state(), own_thread_state());
    }
}

void section_end(void) {
    struct running_task *running = innermost;
    if (!running || !running->suspended || running->task.parent)
        return;
    BEFORE (thread) {
        finish_section(running, thread);
        thread_acquire_from(own_thread_state(), key(running->task.id, END));
    }
}

void task_create(struct task *task) {
    const struct running_task *parent = current();
    *task = (struct task){0,
                          parent->task.id,
                          parent->task.team,
                          parent->task.barriers,
                          parent->open_groups ? parent->task.id : parent->task.group,
                          .is_final = parent->task.is_final};
    task_renew(task);
}

void task_renew(struct task *task) {
    task->id = new_id();
    BEFORE (thread) {
        watch_all_memory();
        thread_release_to(thread, key(task->id, START));
    }
}

bool is_in_final_task(void) {
    return current()->task.is_final;
}

bool task_continue(struct task *task, const void *handle) {
    if (!innermost || innermost->handle != handle)
        return false;
    *task = innermost->task;
    BEFORE (thread)
        thread_release_to(thread, key(task->id, START));
    return true;
}

void task_depend(struct task *task, word address, bool writes) {
    if (!WITHIN_LIMIT(DEPENDENCES, task->dependence_count + 1)) {
        assume_threads_in_order();
        return;
    }
    task->writes |= (uint32_t)writes << task->dependence_count;
    task->dependences[task->dependence_count++] = address;
}

static uintptr_t dependence_key(const struct task *task, uint32_t index, enum purpose purpose) {
    return key(task->parent + task->dependences[index], purpose);
}

void task_begin(struct running_task *running, const struct task *task) {
    push(running, task);
    BEFORE (own) {
        forget_stack_below(running);
        struct thread_state *thread = switch_thread(running, own, NULL);
        thread_acquire_from(thread, key(task->id, START));
        if (task->is_undeferred)
            thread_acquire_from(thread, key(task->parent, CHILDREN));
        for (uint32_t i = 0; i < task->dependence_count; i++) {
            thread_acquire_from(thread, dependence_key(task, i, WRITERS));
            if (task->writes >> i & 1)
                thread_acquire_from(thread, dependence_key(task, i, READERS));
        }
    }
}

void task_end(struct running_task *running) {
    const struct task *task = &running->task;
    BEFORE (thread) {
        for (uint32_t i = 0; i < task->dependence_count; i++)
            thread_release_to(thread,
                              dependence_key(task, i, task->writes >> i & 1 ? WRITERS : READERS));
        thread_release_to(thread, key(task->parent, CHILDREN));
        if (task->group)
            thread_release_to(thread, key(task->group, GROUP));
        thread_release_to(thread, barrier_key(task));
        thread_release_to(thread, key(task->team, END));
        if (running->knows_its_thread && running->suspended) {
            thread_publish(thread);
            thread_acquire(running->suspended, thread->clock);
        }
        switch_back(running, thread);
    }
    innermost = running->outer;
}

void await_children(void) {
    AFTER (thread)
        thread_acquire_from(thread, key(current()->task.id, CHILDREN));
}

void group_begin(void) {
    current()->open_groups++;
}

void group_end(void) {
    AFTER (thread)
        thread_acquire_from(thread, key(current()->task.id, GROUP));
    current()->open_groups -= current()->open_groups > 0;
}

bool task_loop_begin(bool has_group, bool is_undeferred) {
    current()->open_groups += has_group;
    return is_undeferred || is_in_final_task();
}

word task_loop_end(bool has_group, bool is_undeferred, word result) {
    if (has_group)
        group_end();
    if (is_undeferred)
        await_children();
    return result;
}

void task_asks_for_thread(void) {
    struct running_task *running = innermost;
    if (!running || !running->suspended || running->knows_its_thread)
        return;
    running->knows_its_thread = true;
    BEFORE (thread) {
        thread_publish(running->suspended);
        thread_acquire(thread, running->suspended->clock);
        thread_acquire_from(thread, thread_key());
    }
}
