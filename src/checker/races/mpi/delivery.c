#include "checker/races/mpi/delivery.h"

#include "checker/races/accesses/watched_memory.h"
#include "checker/races/core/history.h"
#include "checker/races/mpi/record_batches.h"
#include "common/unknown_calls.h"
#include "report/coverage.h"
#include "state/regions.h"
#include "transport/host.h"

#include <link.h>
#include <stdlib.h>
#include <utlist.h>

void (*before_records_retire)(void);
bool has_sampled_buffers;

static struct shadow *node_shadows;
static struct shadow remote_shadow;
static struct shadow own_buffers;
static struct shadow own_accesses;

static bool make_private(struct shadow *shadow, conflict_rule *rule) {
    void *memory = budget_map();
    if (memory)
        *shadow = shadow_in(memory, budget_size, rule, own_budget);
    return memory;
}

bool delivery_start(void) {
    node_shadows = malloc((size_t)host.node_size * sizeof *node_shadows);
    if (!node_shadows || !make_private(&own_buffers, conflict_in_buffers) ||
        (!host.is_whole_job &&
         !(make_private(&remote_shadow, conflict_in_window) && history_start())) ||
        !make_private(&own_accesses, conflict_with_buffer))
        return false;
    remote_shadow.is_out_of_order = own_accesses.is_out_of_order = true;
    remote_shadow.has_history = true;
    for (int node_rank = 0; node_rank < host.node_size; node_rank++)
        node_shadows[node_rank] = node_shadow(node_rank);
    return true;
}

void note_forgetting(const struct access_record *record) {
    if (races.has_forgotten)
        return;
    races.has_forgotten = true;
    coverage_gap("the search for races ran out of memory and forgot accesses: raise --race-memory");
    report_cap(record, (int)(budget_size >> 20));
}

/* Returns whether there was a race. */
INLINE bool add(const struct shadow *shadow, const struct race_window *window, int target,
                const struct completed_access *access) {
    struct outcome outcome;
    shadow_add(shadow, access, &outcome);
    if (UNLIKELY(outcome.has_forgotten))
        note_forgetting(&access->record);
    for (size_t i = 0; UNLIKELY(i < outcome.count); i++) {
        /* Calls that we do not see may order the ranks. The run is incomplete for that. */
        if (outcome.races[i].earlier.access_class.rank != access->record.access_class.rank &&
            unknown_window_call())
            continue;
        report_race(&window->subject, target, &outcome.races[i], access);
    }
    outcome_release(&outcome);
    return outcome.count;
}

void deliver(struct race_window *window, const struct target *target,
             const struct completed_access *access) {
    if (!window->spans_hosts) {
        add(&node_shadows[target->node_rank], window, target->rank, access);
    } else if (target->rank == window->common->rank) {
        add(&remote_shadow, window, target->rank, access);
    } else if (!batches_add(target->world_rank, access)) {
        note_forgetting(&access->record);
        thread_assume_order(own_thread_state());
    }
}

void deliver_remote_access(const struct completed_access *access) {
    const struct race_window *window =
        handle_map_find(&race_windows_by_id, access->record.access_class.window);
    if (window)
        add(&remote_shadow, window, window->common->rank, access);
}

void deliver_to_own_memory(struct race_window *window, struct completed_access *access) {
    struct region region;
    const struct race_window *owner =
        regions_find_any(access->bytes.first, access->bytes.end, &region)
            ? handle_map_find(&race_windows_by_id, region.window)
            : NULL;
    owner = owner ? owner : window;
    if (!owner)
        return;
    if (feed && !record_writes(&access->record) &&
        access->bytes.end - access->bytes.first <= LARGEST_FLAG)
        read_inboxes(own_thread_state()); /* MPI has read what may be a flag. */
    access->base = owner->bases[owner->common->rank];
    add(delivery_own_shadow(owner), owner, owner->common->rank, access);
}

bool deliver_to_buffers(struct race_window *window, const struct completed_access *access) {
    struct completed_access by_steps = *access;
    by_steps.record.issue_clock = NULL;
    return add(&own_buffers, window, window->common->rank, &by_steps);
}

void delivery_forget_buffers(void) {
    has_sampled_buffers = false;
    if (own_buffers.set->count)
        shadow_clear(&own_buffers);
    if (!feed || unwatch_buffers())
        delivery_forget_accesses((struct address_range){0, FIRST_WINDOW_ADDRESS});
}

static int holds_thread_local(struct dl_phdr_info *module, size_t size, void *address) {
    (void)size;
    for (int i = 0; module->dlpi_tls_data && i < module->dlpi_phnum; i++)
        if (module->dlpi_phdr[i].p_type == PT_TLS &&
            (uintptr_t)address - (uintptr_t)module->dlpi_tls_data < module->dlpi_phdr[i].p_memsz)
            return true;
    return false;
}

/* Two tasks share a thread-local variable only if one thread runs them in turn, which is no race.
 * Another thread's flush may find it: a variable is equally far from each pthread_t. */
static bool race_is_in_threadprivate(const struct race *race, const struct access_record *later) {
    const struct access_record *earlier = &race->earlier;
    if (earlier->thread != later->thread || earlier->done > later->issued)
        return false;
    const struct recorder *owner = NULL;
    LL_SEARCH_SCALAR(races.recorders, owner, thread, later->thread);
    return owner &&
           dl_iterate_phdr(holds_thread_local, (void *)(race->bytes.first - owner->pthread +
                                                        (uintptr_t)pthread_self()));
}

bool deliver_to_accesses(const struct completed_access *access) {
    if (!is_by_program(&access->record) && !own_accesses.set->count && !watches_threads)
        return false;
    enum { BUDGET_PER_RUN = 128 };
    static size_t delivered;
    struct outcome outcome;
    has_sampled_buffers = !feed;
    shadow_add(&own_accesses, access, &outcome);
    if (outcome.has_forgotten)
        note_forgetting(&access->record);
    if (watches_threads && (++delivered > budget_size / BUDGET_PER_RUN ||
                            own_accesses.set->count > own_accesses.capacity / 32))
        watch_less_memory();
    for (const struct race *race = outcome.races; race < outcome.races + outcome.count; race++) {
        if (race_is_in_threadprivate(race, &access->record))
            continue;
        const struct access_record *buffer =
            is_by_program(&race->earlier) ? &access->record : &race->earlier;
        const struct race_window *window =
            handle_map_find(&race_windows_by_id, buffer->access_class.window);
        report_race(window ? &window->subject : &(struct race_subject){0}, 0, race, access);
    }
    outcome_release(&outcome);
    return outcome.count;
}

bool delivery_has_unordered_store(const struct thread_state *thread, struct address_range bytes,
                                  tick *known) {
    return shadow_has_store_after(&own_accesses, bytes, thread->clock_index, thread->clock, known);
}

bool delivery_target_has_store(const struct thread_state *thread, const struct target *target,
                               struct address_range bytes) {
    return shadow_has_store_after(&node_shadows[target->node_rank], bytes, thread->clock_index,
                                  thread->clock, NULL);
}

void delivery_forget_accesses(struct address_range bytes) {
    if (own_accesses.set->count)
        shadow_erase(&own_accesses, bytes);
}

const struct shadow *delivery_shadow_for(bool spans_hosts) {
    return spans_hosts ? &remote_shadow : &node_shadows[host.own_node_rank];
}

const struct shadow *delivery_own_shadow(const struct race_window *window) {
    return delivery_shadow_for(window->spans_hosts);
}

void delivery_forget_window(const struct race_window *window) {
    const struct shadow *shadow = delivery_own_shadow(window);
    shadow_erase(
        shadow, (struct address_range){window_address(window->common->id, 0).first,
                                       window_address(window->common->id, WINDOW_ADDRESSES).first});
    const struct address_range memory = window->memory;
    if (memory.first < memory.end && !regions_reach_into(memory.first, memory.end))
        shadow_erase(shadow, memory);
}

/* A settled store to a shared window may still lack the memory fence that makes it visible. */
void delivery_retire(void) {
    if (before_records_retire && (shadow_is_large(delivery_shadow_for(false)) ||
                                  (remote_shadow.head && shadow_is_large(&remote_shadow))))
        before_records_retire();
    if (!visible_clock)
        shadow_retire(&node_shadows[host.own_node_rank]);
    if (remote_shadow.head)
        shadow_retire(&remote_shadow);
    if (feed)
        shadow_retire(&own_accesses);
}
