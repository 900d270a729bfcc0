#include "checker/races/threads/hooks.h"

#include "checker/races/accesses/recording.h"
#include "checker/races/accesses/watched_memory.h"
#include "checker/races/mpi/completion.h"
#include "checker/races/mpi/delivery.h"
#include "checker/races/mpi/record_batches.h"
#include "os/module_kinds.h"
#include "os/modules.h"
#include "report/describe.h"

#include <errno.h>

enum { MOST_RUNTIMES = 5 };

static struct {
    _Atomic word first;
    _Atomic word size;
    _Atomic bool allocates;
} runtimes[MOST_RUNTIMES];

static _Thread_local int saved_errno;

void hooks_install(struct redirection *hooks, size_t count, const void *caller) {
    for (size_t i = 0; i < count; i++)
        if (!hooks[i].original)
            hooks[i].original = imports_definition(hooks[i].name);
    imports_redirect(hooks, count, caller);
}

struct runtime_search {
    word allocator;
    size_t count;
    bool hides_other_code;
};

static int note_runtime(struct dl_phdr_info *module, size_t size, void *context) {
    static const char *const names[] = {OPENMP_MODULES};
    static const char *const allocators[] = {ALLOCATOR_MODULES};
    struct runtime_search *search = context;
    (void)size;
    bool allocates = module_holds(module, search->allocator - module->dlpi_addr) &&
                     !is_c_library(module->dlpi_name);
    if (allocates)
        search->hides_other_code =
            !has_name_among(module->dlpi_name, allocators, COUNT_OF(allocators));
    else if (!has_name_among(module->dlpi_name, names, COUNT_OF(names)))
        return 0;
    word end = 0;
    for (int i = 0; i < module->dlpi_phnum; i++)
        end = larger(end, module->dlpi_phdr[i].p_vaddr + module->dlpi_phdr[i].p_memsz);
    store_relaxed(runtimes[search->count].first, module->dlpi_addr);
    store_relaxed(runtimes[search->count].allocates, allocates);
    store_relaxed(runtimes[search->count].size, end);
    return ++search->count == MOST_RUNTIMES;
}

bool hooks_find_runtimes(void) {
    struct runtime_search search = {.allocator = (word)imports_definition("malloc")};
    dl_iterate_phdr(note_runtime, &search);
    return !search.hides_other_code;
}

static int runtime_at(word address) {
    for (int i = 0; i < MOST_RUNTIMES && load_relaxed(runtimes[i].size); i++)
        if (address - load_relaxed(runtimes[i].first) < load_relaxed(runtimes[i].size))
            return i;
    return -1;
}

bool is_in_runtime(word address) {
    return runtime_at(address) >= 0;
}

bool is_in_allocator(word address) {
    int runtime = runtime_at(address);
    return runtime >= 0 && load_relaxed(runtimes[runtime].allocates);
}

struct thread_state *hook_enter(bool submits) {
    if (!is_programs_call() || description_is_borrowed())
        return NULL;
    saved_errno = errno;
    observer_depth++;
    if (feed && submits)
        recording_pause();
    else if (feed)
        recording_set_paused(true);
    return races_enter();
}

void hook_leave(void) {
    races_leave();
    if (feed)
        recording_resume();
    observer_depth--;
    errno = saved_errno;
}

void submit_accesses(void) {
    if (feed && hook_enter(true))
        hook_leave();
}

void assume_threads_in_order(void) {
    BEFORE (thread)
        thread_states_assume_all_in_order();
}

void forget_memory(word first, size_t size) {
    if (!watches_threads)
        return;
    BEFORE (thread)
        delivery_forget_accesses((struct address_range){first, first + size});
}

/* A pending access will never complete, and so races with all that it is not after. */
void races_abandon(void) {
    if (!thread_states.is_threaded && !known_thread_state) /* No lock keeps the main thread out. */
        return;
    BEFORE (thread) {
        batches_are_held = true;
        pending_abandon_all(thread);
        batches_are_held = false;
    }
}
