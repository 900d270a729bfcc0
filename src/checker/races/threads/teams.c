#include "checker/races/threads/teams.h"

#include "checker/races/accesses/watched_memory.h"
#include "checker/races/mpi/delivery.h"

enum purpose { START, END, CHILDREN, GROUP, READERS, WRITERS, FIRST_BARRIER };

static _Atomic uint64_t last_id;
static _Thread_local struct running *innermost;
static _Thread_local struct running outside_regions;

static uint64_t new_id(void) {
    return hash_mix(0, ++last_id);
}

static uintptr_t key(uint64_t id, uint64_t purpose) {
    return hash_mix(id, purpose);
}

static uintptr_t thread_key(void) {
    return (uintptr_t)&outside_regions;
}

static struct running *current(void) {
    if (!innermost && !outside_regions.task.id)
        outside_regions.task.id = outside_regions.task.team = new_id();
    return innermost ? innermost : &outside_regions;
}

static void push(struct running *running, const struct task *task) {
    *running = (struct running){*task, .outer = innermost};
    innermost = running;
}

static void expect_threads(void) {
    if (feed)
        watch_all_memory();
}

/* Private variables lie there, and the thread's next task will have others in their place. */
static void forget_stack_below(const struct running *running) {
    if (feed && stack_floor())
        delivery_forget_accesses((struct stretch){stack_floor(), (uintptr_t)running});
}

uint64_t team_open(void) {
    uint64_t team = new_id();
    BEFORE (strand) {
        expect_threads();
        strand_release_to(strand, key(team, START));
    }
    return team;
}

void team_close(uint64_t team) {
    AFTER (strand) {
        strand->is_at_rest = false;
        strand_acquire_from(strand, key(team, END));
    }
}

void member_begin(struct running *running, uint64_t team) {
    push(running, &(struct task){new_id(), .team = team});
    if (!known_strand && is_programs_call()) { /* It has been idle, so it is after nothing else. */
        strands_lock();
        strand_adopt(strand_fork(NULL));
        strands_unlock();
    }
    BEFORE (strand) {
        strand->is_at_rest = false;
        strand_acquire_from(strand, key(team, START));
    }
}

void member_end(struct running *running) {
    section_end();
    BEFORE (strand) {
        strand_acquire_from(strand, thread_key());
        strand_release_to(strand, key(running->task.team, END));
        strand->is_at_rest = !running->outer;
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
    BEFORE (strand) {
        strand_release_to(strand, barrier_key(&current()->task));
    }
}

/* A thread with no team of ours may be in a region that began before MPI did. */
void barrier_depart(void) {
    struct running *running = current();
    AFTER (strand) {
        if (running == &outside_regions)
            strand_acquire_all(strand);
        strand_acquire_from(strand, barrier_key(&running->task));
    }
    running->task.barriers += !running->serial_regions;
}

/* `parent` may be NULL. Without memory the thread keeps its own. */
static struct strand *switch_strand(struct running *running, struct strand *own,
                                    struct strand *parent) {
    struct strand *strand = strand_fork(parent);
    if (!strand)
        return own;
    running->suspended = own;
    strand_adopt(strand);
    return strand;
}

static void switch_back(struct running *running, struct strand *strand) {
    if (running->knows_its_thread)
        strand_release_to(strand, thread_key());
    running->knows_its_thread = false;
    if (running->suspended) {
        strand_adopt(running->suspended);
        strand_retire(strand);
    }
    running->suspended = NULL;
    forget_stack_below(running);
}

static void finish_section(struct running *running, struct strand *strand) {
    strand_release_to(strand, key(running->task.id, END));
    switch_back(running, strand);
}

void section_begin(void) {
    struct running *running = innermost;
    BEFORE (strand) {
        if (running && running->suspended && !running->task.parent)
            finish_section(running, strand);
        if (running && !running->task.parent)
            switch_strand(running, own_strand(), own_strand());
    }
}

void section_end(void) {
    struct running *running = innermost;
    if (!running || !running->suspended || running->task.parent)
        return;
    BEFORE (strand) {
        finish_section(running, strand);
        strand_acquire_from(own_strand(), key(running->task.id, END));
    }
}

void task_create(struct task *task) {
    const struct running *parent = current();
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
    BEFORE (strand) {
        expect_threads();
        strand_release_to(strand, key(task->id, START));
    }
}

bool is_in_final_task(void) {
    return current()->task.is_final;
}

bool task_continue(struct task *task, const void *handle) {
    if (!innermost || innermost->handle != handle)
        return false;
    *task = innermost->task;
    BEFORE (strand) {
        strand_release_to(strand, key(task->id, START));
    }
    return true;
}

void task_depend(struct task *task, word address, bool writes) {
    if (!WITHIN_LIMIT(DEPENDENCES, task->dependence_count + 1)) {
        give_up_on_threads();
        return;
    }
    task->writes |= (uint32_t)writes << task->dependence_count;
    task->dependences[task->dependence_count++] = address;
}

static uintptr_t dependence_key(const struct task *task, uint32_t index, enum purpose purpose) {
    return key(task->parent + task->dependences[index], purpose);
}

void task_begin(struct running *running, const struct task *task) {
    push(running, task);
    BEFORE (own) {
        forget_stack_below(running);
        struct strand *strand = switch_strand(running, own, NULL);
        strand_acquire_from(strand, key(task->id, START));
        if (task->is_undeferred)
            strand_acquire_from(strand, key(task->parent, CHILDREN));
        for (uint32_t i = 0; i < task->dependence_count; i++) {
            strand_acquire_from(strand, dependence_key(task, i, WRITERS));
            if (task->writes >> i & 1)
                strand_acquire_from(strand, dependence_key(task, i, READERS));
        }
    }
}

void task_end(struct running *running) {
    const struct task *task = &running->task;
    BEFORE (strand) {
        for (uint32_t i = 0; i < task->dependence_count; i++)
            strand_release_to(strand,
                              dependence_key(task, i, task->writes >> i & 1 ? WRITERS : READERS));
        strand_release_to(strand, key(task->parent, CHILDREN));
        if (task->group)
            strand_release_to(strand, key(task->group, GROUP));
        strand_release_to(strand, barrier_key(task));
        strand_release_to(strand, key(task->team, END));
        if (running->knows_its_thread && running->suspended) {
            strand->is_published = true;
            strand_acquire(running->suspended, strand->clock);
        }
        switch_back(running, strand);
    }
    innermost = running->outer;
}

void await_children(void) {
    AFTER (strand) {
        strand_acquire_from(strand, key(current()->task.id, CHILDREN));
    }
}

void group_begin(void) {
    current()->open_groups++;
}

void group_end(void) {
    AFTER (strand) {
        strand_acquire_from(strand, key(current()->task.id, GROUP));
    }
    current()->open_groups -= current()->open_groups > 0;
}

void task_asks_for_thread(void) {
    struct running *running = innermost;
    if (!running || !running->suspended || running->knows_its_thread)
        return;
    running->knows_its_thread = true;
    BEFORE (strand) {
        running->suspended->is_published = true;
        strand_acquire(strand, running->suspended->clock);
        strand_acquire_from(strand, thread_key());
    }
}
