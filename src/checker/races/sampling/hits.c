#include "checker/races/sampling/hits.h"

#include "checker/races/accesses/polling.h"
#include "checker/races/accesses/vector_lanes.h"
#include "checker/races/mpi/delivery.h"
#include "checker/races/mpi/pending.h"
#include "checker/races/sampling/waiting_code.h"
#include "checker/races/sampling/watches.h"
#include "os/module_kinds.h"

enum code_owner { THE_PROGRAM = 1, A_RUNTIME, THE_C_LIBRARY, A_COPY_FUNCTION, ANOTHER };

static uint64_t deliveries; /* each has the hits between two MPI calls */

/* The C library's other functions read past what they are given, or are the allocator. */
static bool is_in_copy_function(const void *address) {
    const uintptr_t start = unwind_function_at(address);
    return start == (uintptr_t)memcpy || start == (uintptr_t)memmove || start == (uintptr_t)memset;
}

static enum code_owner find_owner(const void *address) {
    const char *path = module_path(address);
    if (!path)
        return THE_PROGRAM; /* It has made the code while it ran. */
    if (is_c_library(path))
        return is_in_copy_function(address) ? A_COPY_FUNCTION : THE_C_LIBRARY;
    if (is_part_of_mpi(path) || same_module(address, (const void *)find_owner) ||
        HAS_NAME_AMONG(path, MPI_BINDING_MODULES) ||
        HAS_NAME_AMONG(path, MPI_THREAD_MODULES, OPENMP_MODULES, HELPER_MODULES, ALLOCATOR_MODULES,
                       GPU_MODULES, "librmaguard"))
        return ANOTHER;
    return HAS_NAME_AMONG(path, LANGUAGE_MODULES) ? A_RUNTIME : THE_PROGRAM;
}

static enum code_owner owner_of(const void *address) {
    static struct handle_map owners;
    const uintptr_t key = hash_mix(modules_ever_unloaded(), (uintptr_t)address) | 1;
    enum code_owner owner = (enum code_owner)(uintptr_t)handle_map_find(&owners, key);
    if (!owner)
        handle_map_insert(&owners, key, (void *)(uintptr_t)(owner = find_owner(address)));
    return owner;
}

struct hit_stack {
    const void *addresses[MAX_STACK];
    const void **first; /* of the program's */
    size_t count;
};

/* False unless the access is the program's, or a library's on its behalf. A callback from MPI, and
 * a library that MPI uses, have MPI among their callers. */
static bool find_program(const struct hit *hit, struct hit_stack *stack) {
    const size_t count = stack_from_copy(hit->next_instruction, hit->stack, hit->frame,
                                         hit->stack_copy, hit->stack_size, stack->addresses);
    const void **end = stack->addresses + count;
    const void **first = stack->addresses + (owner_of(stack->addresses[0]) == A_COPY_FUNCTION);
    while (first < end && owner_of(*first) == A_RUNTIME)
        first++;
    const void **last = first;
    while (last < end && owner_of(*last) <= A_RUNTIME)
        last++;
    stack->first = first;
    stack->count = (size_t)(last - first);
    const char *beyond = last < end ? module_path(*last) : NULL;
    return last > first &&
           !(beyond && (is_part_of_mpi(beyond) || same_module(*last, (const void *)find_owner)));
}

/* An interpreter's loops are not in its machine code. */
static bool may_poll(const struct hit *hit, const struct hit_stack *stack) {
    return hit->kind != HIT_BY_STORE &&
           (hit->is_repeated || process_symbol("Py_IsInitialized") ||
            (stack->first == stack->addresses &&
             polling_of_load_before(hit->next_instruction) != POLLS_NOT));
}

static void deliver_to_window(const struct hit *hit, const struct hit_stack *stack,
                              struct completed_access *access) {
    struct watch *watch = &watches[hit->watchpoint];
    struct race_window *window = handle_map_find(&race_windows_by_id, watch->window);
    const struct target *target = window ? target_in(window, watch->rank) : NULL;
    if (!target || (is_shared(window) && code_may_wait_through_memory(stack->first, stack->count)))
        return;
    /* A store may reset a flag whose poll was not sampled. A watch would have seen the poll between
     * two such stores, but not before its first. */
    const bool polls = may_poll(hit, stack);
    window->is_polled |= polls;
    if (hit->kind != HIT_BY_LOAD && !watch->first_store)
        watch->first_store = deliveries;
    if (polls ||
        (hit->kind != HIT_BY_LOAD && (window->is_polled || watch->first_store == deliveries)))
        access->record.access_class.traits |= SEES_FLAG;
    access->bytes = (struct address_range){watch->address_at_owner, watch->address_at_owner + 1};
    access->base = window->bases[watch->rank];
    access->record.access_class.window = watch->window;
    access->record.went_to = watch->rank;
    if (watch->rank == window->common->rank && window->origin_count > 0)
        access->record.exposure = window->posts;
    deliver(window, target, access);
}

static void deliver_hit(const struct hit *hit, void *context) {
    static const enum call names[] = {[HIT_BY_LOAD] = CALL_load,
                                      [HIT_BY_STORE] = CALL_store,
                                      [HIT_BY_EITHER] = CALL_load_or_store};
    const struct watch *watch = &watches[hit->watchpoint];
    struct hit_stack stack;
    if (watch->has_ended || !find_program(hit, &stack) ||
        access_before_may_skip_lanes(hit->next_instruction))
        return;
    const struct callsite site = {stack_of_access(stack.first, stack.count), hit->thread,
                                  names[hit->kind]};
    struct completed_access access =
        pending_instant(context, site, hit->kind == HIT_BY_STORE ? RECORD_STORE : RECORD_LOAD,
                        BY_PROGRAM | IS_SAMPLED);
    access.bytes = (struct address_range){watch->address, watch->address + 1};
    access.share = (struct index_share){0};
    if (access.record.issue_clock && watch->purpose != WATCHES_BUFFER)
        deliver_to_window(hit, &stack, &access);
    else if (access.record.issue_clock)
        deliver_to_accesses(&access);
    snapshot_drop(access.record.issue_clock);
}

void deliver_hits(struct thread_state *thread) {
    deliveries++;
    watchpoints_read_hits(deliver_hit, thread);
}
