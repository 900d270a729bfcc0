#include "checker/lifetime/release_hooks.h"

#include "checker/lifetime/allocation_hooks.h"
#include "checker/lifetime/lifetime.h"
#include "checker/lifetime/released_buffers.h"
#include "checker/observer.h"
#include "mpi/job.h"
#include "os/imports.h"
#include "os/modules.h"
#include "os/pages.h"
#include "report/coverage.h"
#include "report/describe.h"
#include "state/freed_memory.h"
#include "state/heap_blocks.h"
#include "util/arithmetic.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* The forms of operator delete, by their mangled names. All take the block first. */
#define PLAIN_DELETES(X) X(_ZdlPv) X(_ZdaPv) X(_ZdlPvm) X(_ZdaPvm)
#define ALIGNED_DELETES(X) X(_ZdlPvSt11align_val_t) X(_ZdaPvSt11align_val_t)
#define SIZED_ALIGNED_DELETES(X) X(_ZdlPvmSt11align_val_t) X(_ZdaPvmSt11align_val_t)
#define DELETES(X) PLAIN_DELETES(X) ALIGNED_DELETES(X) SIZED_ALIGNED_DELETES(X)
#define HOOKS(X) X(free) X(realloc) X(reallocarray) X(munmap) X(mremap) X(shmdt) DELETES(X)

enum hook { HOOKS(HOOK_ID) HOOK_COUNT };

static struct redirection hooks[HOOK_COUNT];
static size_t (*usable_size)(void *block); /* NULL if the allocator has none */
static pid_t own_process;

struct search {
    uint64_t key;
    bool is_found;
    struct window copy; /* since another thread may free the window */
};

static void compare_key(void *record, void *context) {
    const struct window *window = record;
    struct search *search = context;
    if (window->key != search->key)
        return;
    search->is_found = true;
    search->copy.key = search->key;
    search->copy.created = window->created;
    memcpy(search->copy.name, window->name, sizeof window->name);
}

static bool report_region(struct callsite call, const struct region *region) {
    struct search search = {.key = region->window};
    handle_map_visit(&live_windows, compare_key, &search);
    return report_release(search.is_found ? &search.copy : NULL, call, region);
}

/* Returns whether the memory is MPI's own. */
static COLD bool report_releases(enum call call, uintptr_t first, uintptr_t end, bool is_block) {
    struct region region;
    if (getpid() != own_process || description_is_borrowed())
        return false;
    int saved_errno = errno;
    struct region kept = {0};
    while (regions_release(first, end, is_block, &region)) {
        struct callsite site = CALLSITE(CALL_Free_mem);
        site.call = call;
        if (report_region(site, &region))
            kept = region;
    }
    if (kept.window && (call == CALL_free || call == CALL_delete || call == CALL_Free_mem))
        regions_restore(kept.window, kept.first);
    errno = saved_errno;
    return kept.window;
}

INLINE bool has_regions(void) {
    return own_regions && load_relaxed(own_regions->count);
}

/* MPI's own memory is no block, so the allocator must not be asked about that. */
static size_t size_of_block(void *block) {
    return usable_size && !regions_reach_into((word)block, (word)block + 1) ? usable_size(block)
                                                                            : 0;
}

INLINE bool check_block(enum call call, void *block) {
    if (block && has_pending_operations())
        check_released_buffers(call, (word)block, larger(size_of_block(block), 1));
    if (UNLIKELY(allocations_are_listed) && block)
        heap_blocks_remove((word)block);
    if (UNLIKELY(releases_are_observed) && block)
        observe_release((word)block, size_of_block(block), NULL);
    if (!block || !has_regions())
        return false;
    uintptr_t first = (uintptr_t)block;
    uint64_t next = regions_next_start(first);
    if (UNLIKELY(next == first) && report_releases(call, first, first + 1, true))
        return true;
    size_t size = next != PROGRESS_MARK && usable_size ? usable_size(block) : 0;
    return UNLIKELY(next - first < size) && report_releases(call, first, first + size, true);
}

/* Freeing what MPI allocated would corrupt the heap, and MPI_Win_free will do it. */
static word hook_free(PARAMETERS(1)) {
    return check_block(CALL_free, (void *)argument1) ? 0 : ORIGINAL(free, 1);
}

#define DELETE_HOOK(name)                                                                          \
    static word hook_##name(PARAMETERS(3)) {                                                       \
        return check_block(CALL_delete, (void *)argument1) ? 0 : ORIGINAL(name, 3);                \
    }
DELETES(DELETE_HOOK)

static word hook_realloc(PARAMETERS(2)) {
    check_block(CALL_realloc, (void *)argument1);
    if (UNLIKELY(allocations_are_listed))
        return (word)note_allocation((void *)ORIGINAL(realloc, 2), argument2);
    return ORIGINAL(realloc, 2);
}

static word hook_reallocarray(PARAMETERS(3)) {
    check_block(CALL_reallocarray, (void *)argument1);
    return ORIGINAL(reallocarray, 3);
}

/* Whether a region lies in the pages that a system call would take for that range. */
static bool pages_hold_region(uintptr_t first, size_t size, uintptr_t *end) {
    uintptr_t page = (uintptr_t)sysconf(_SC_PAGESIZE);
    *end = first + round_up(size, page);
    return has_regions() && first % page == 0 && regions_reach_into(first, *end);
}

static word hook_munmap(PARAMETERS(2)) {
    uintptr_t end = 0;
    if (pages_hold_region(argument1, argument2, &end))
        report_releases(CALL_munmap, argument1, end, false);
    if (has_pending_operations())
        check_released_buffers(CALL_munmap, argument1, argument2);
    observe_release(argument1, argument2, __builtin_return_address(0));
    return ORIGINAL(munmap, 2);
}

/* Only the result tells whether the pages have moved. With MREMAP_FIXED they replace others. */
static word hook_mremap(PARAMETERS(5)) {
    uintptr_t old_end = 0;
    uintptr_t new_end = 0;
    bool may_leave = pages_hold_region(argument1, argument2, &old_end);
    bool replaces = argument4 & MREMAP_FIXED && pages_hold_region(argument5, argument3, &new_end);
    word moved = ORIGINAL(mremap, 5);
    if ((void *)moved == MAP_FAILED)
        return moved;
    uintptr_t kept = moved == argument1 ? round_up(argument3, (size_t)sysconf(_SC_PAGESIZE)) : 0;
    if (may_leave)
        report_releases(CALL_mremap, argument1 + kept, old_end, false);
    if (replaces && moved == argument5)
        report_releases(CALL_mremap, moved, new_end, false);
    if (argument1 + kept < old_end)
        observe_release(argument1 + kept, old_end - argument1 - kept, __builtin_return_address(0));
    return moved;
}

/* The call does not say how long the segment was, so the regions that were in it are those from its
 * start on that have no memory afterwards. */
static word hook_shmdt(PARAMETERS(1)) {
    word result = ORIGINAL(shmdt, 1);
    if ((int)result == 0 && has_regions())
        for (uint64_t first = regions_next_start(argument1);
             first != PROGRESS_MARK && !pages_are_accessible(first, first + 1);
             first = regions_next_start(first + 1))
            report_releases(CALL_shmdt, first, first + 1, true);
    return result;
}

/* A child has its own copy of each buffer. */
static void forget_recent_calls(void) {
    known_recent_calls = NULL;
}

/* The C++ library's own delete goes on to free. The size of a block is asked only of the allocator
 * that made it. */
static void find_originals(void) {
    static const struct redirection wanted[] = {HOOKS(HOOK_ENTRY)};
    const void *allocator = (const void *)imports_definition("free");
    for (enum hook hook = 0; hook < HOOK_COUNT; hook++) {
        any_function original = imports_definition(wanted[hook].name);
        hooks[hook] = wanted[hook];
        if (hook == HOOK_munmap || hook == HOOK_mremap || hook == HOOK_shmdt ||
            hook == HOOK_reallocarray || same_module((const void *)original, allocator))
            hooks[hook].original = original;
    }
    any_function sizer = imports_definition("malloc_usable_size");
    if (same_module((const void *)sizer, allocator))
        usable_size = (__typeof__(usable_size))sizer;
    own_process = getpid();
    pthread_atfork(NULL, NULL, forget_recent_calls);
}

void follow_releases(const void *caller) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_originals);
    imports_redirect(hooks, HOOK_COUNT, caller);
    if (job.lowest_checks == CHECKS_MEMORY && usable_size)
        follow_allocations(usable_size, caller);
}

bool memory_given(struct window *window, struct callsite call, const void *base, int64_t size,
                  uint32_t entry) {
    uintptr_t first = (uintptr_t)base;
    if (job.options.checks == CHECKS_OFF)
        return true;
    follow_releases(site_code(site_place(call.address)));
    if (size <= 0 && window->flavor != FLAVOR_DYNAMIC)
        return true;
    bool is_programs = window->flavor == FLAVOR_CREATE || window->flavor == FLAVOR_DYNAMIC;
    if (is_programs && size > 0 && frame_guards_add(&window->frame_guards, first, call))
        store_relaxed(window->needs_full_checks, true);
    if (regions_add(
            (struct region){first, first + (uint64_t)size, window->key, .given = call, entry}))
        return true;
    coverage_gap("there was no room to list the memory of a window");
    return false;
}

/* Other ranks' segments are listed only as a help, and may not crowd out this rank's own memory. */
void memory_queried(struct window *window, const void *base, int64_t size) {
    if (own_process)
        window_list_segment(window, (uintptr_t)base, size);
}

void memory_taken_back(struct window *window, struct callsite call) {
    check_stack_frames(window, call);
    frame_guards_remove_all(&window->frame_guards);
    regions_disown(window->key);
    if (window->flavor != FLAVOR_ALLOCATE && window->flavor != FLAVOR_SHARED)
        return;
    struct freed_memory all = {UINT64_MAX, 0, window->created, call};
    for (struct region own = {.first = PROGRESS_MARK};
         regions_find_overlap(window->key, 0, own.first, &own);) {
        all.first = smaller(all.first, own.first);
        all.end = larger(all.end, own.end);
        for (struct region other; regions_release(own.first, own.end, true, &other);)
            report_region(call, &other);
    }
    if (all.end)
        freed_memory_add(all);
}

void memory_allocated(const void *block, size_t size) {
    heap_blocks_add((struct heap_block){(uintptr_t)block, .end = (uintptr_t)block + size});
}

bool memory_may_be_freed(const void *block) {
    uintptr_t first = (uintptr_t)block;
    const size_t size = heap_blocks_remove(first);
    if (has_regions() && report_releases(CALL_Free_mem, first, first + larger(size, 1), true))
        return false;
    if (has_pending_operations())
        check_released_buffers(CALL_Free_mem, first, larger(size, 1));
    observe_release(first, size, NULL);
    return true;
}
