#include "checker/races/accesses/guard_zones.h"

#include "checker/races/accesses/watched_memory.h"
#include "os/imports.h"
#include "os/modules.h"
#include "os/pages.h"
#include "report/raw_finding.h"
#include "state/regions.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>
#include <utlist.h>

/* A block from the C library's malloc is followed by at least this much of its own. */
enum { MALLOC_GAP = 8 };

enum { FREED_WINDOWS_KEPT = 16 };

struct guard_zone {
    struct watched_range *range;
    struct address_range bytes;
    bool is_mapped_by_us;
    bool follows_empty_segment;
    struct callsite created;
    struct callsite freed; /* no address while the window lives */
    char name[sizeof((struct window *)NULL)->name];
    const char *live_name;
    struct guard_zone *next;
};

static struct guard_zone *freed_zones; /* oldest first */

static uint64_t page_size(void) {
    return (uint64_t)sysconf(_SC_PAGESIZE);
}

/* False if any of the pages is in use. */
static bool map_exactly(struct address_range pages) {
    const int saved_errno = errno;
    const size_t size = pages.end - pages.first;
    void *mapped = mmap((void *)pages.first, size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapped != MAP_FAILED && (uintptr_t)mapped != pages.first)
        munmap(mapped, size);
    errno = saved_errno;
    return (uintptr_t)mapped == pages.first;
}

static void release(struct guard_zone *zone) {
    if (zone->range)
        unwatch(zone->range);
    if (zone->is_mapped_by_us)
        munmap((void *)zone->bytes.first, zone->bytes.end - zone->bytes.first);
}

static void add(struct guard_zone **list, struct guard_zone model) {
    struct guard_zone *zone = malloc(sizeof *zone);
    if (!zone) {
        release(&model);
        return;
    }
    *zone = model;
    zone->range = watch_guard_zone(zone, zone->bytes);
    LL_APPEND(*list, zone);
}

static void remove_first(struct guard_zone **list) {
    struct guard_zone *zone = *list;
    *list = zone->next;
    release(zone);
    free(zone);
}

/* `unused_end` is how far the memory after `end` is known to hold nothing but segments. */
static void guard_after(struct race_window *window, uint64_t end, bool is_empty,
                        uint64_t unused_end) {
    struct guard_zone zone = {.bytes = {end, round_up(end + 1, page_size())},
                              .follows_empty_segment = is_empty,
                              .created = window->common->created,
                              .live_name = window->common->name};
    if (end % page_size() == 0 && unused_end <= end)
        zone.is_mapped_by_us = map_exactly(zone.bytes);
    if (!zone.is_mapped_by_us)
        zone.bytes.end = smaller(smaller(zone.bytes.end, unused_end), regions_next_start(end));
    if (zone.bytes.first < zone.bytes.end)
        add(&window->guard_zones, zone);
}

static bool is_allocated_by_mpi(const struct race_window *window) {
    return window->common->flavor == FLAVOR_ALLOCATE || is_shared(window);
}

void guard_window(struct race_window *window) {
    const struct window_implementation *implementation = window->common->implementation;
    const struct address_range own = window->memory;
    if (!is_allocated_by_mpi(window))
        return;
    const uint64_t last =
        implementation->end_of_segments ? implementation->end_of_segments(window->common) : 0;
    uint64_t unused_end = round_up(last, page_size());
    if (!last && is_c_library(module_path((const void *)imports_definition("malloc"))))
        unused_end = smaller(own.end + MALLOC_GAP, round_up(own.end, page_size()));
    if (own.first >= LOWEST_ADDRESS)
        guard_after(window, own.end, own.end == own.first, unused_end);
    if (last && last != own.end && is_shared(window))
        guard_after(window, last, false,
                    own.end > last ? smaller(own.end, unused_end) : unused_end);
}

struct address_range unguard_window(struct race_window *window) {
    struct address_range all = {UINT64_MAX, 0};
    while (window->guard_zones)
        remove_first(&window->guard_zones);
    for (const struct watched_range *range = window->watched; range && is_allocated_by_mpi(window);
         range = range->next)
        all = ranges_hull(all, bytes_watched(range));
    return (struct address_range){all.first / page_size() * page_size(),
                                  round_up(all.end, page_size())};
}

void guard_freed_window(const struct race_window *window, struct address_range pages,
                        struct callsite call) {
    if (pages.first >= pages.end || !map_exactly(pages))
        return;
    struct guard_zone zone = {
        .bytes = pages, .is_mapped_by_us = true, .created = window->common->created, .freed = call};
    memcpy(zone.name, window->common->name, sizeof zone.name);
    add(&freed_zones, zone);
    size_t count = 0;
    for (const struct guard_zone *each = freed_zones; each; each = each->next)
        count++;
    if (count > FREED_WINDOWS_KEPT)
        remove_first(&freed_zones);
}

void guard_zones_end(void) {
    while (freed_zones)
        remove_first(&freed_zones);
}

/* Optimised code may load a whole aligned vector, and use only the part that is in the window. */
static bool may_be_whole_vector(const struct guard_zone *zone, const struct run *run) {
    if (feed->use || run->key & (ACCESS_STORES | ACCESS_IN_CALL) || run->first >= zone->bytes.first)
        return false;
    for (uint64_t width = 16; width <= WIDEST_ACCESS; width *= 2)
        if (run->end == round_up(zone->bytes.first, width) && run->end - run->first >= width)
            return true;
    return false;
}

void check_guard_zone(const struct guard_zone *zone, const struct run *run,
                      struct address_range bytes, const void *site) {
    const enum call access = run->key & ACCESS_STORES ? CALL_store : CALL_load;
    struct raw_finding raw = {zone->freed.address ? RULE_WIN_MEMORY_FREED : RULE_OUT_OF_BOUNDS,
                              .call = {site, thread_id(), access},
                              .is_access = true,
                              .related = {{"freed", "window freed", zone->freed}},
                              .window_name = zone->live_name ? zone->live_name : zone->name,
                              .window_created = zone->created};
    const uint64_t beyond = run->end - zone->bytes.first;
    if (regions_reach_into(bytes.first, bytes.end))
        return;
    if (zone->freed.address) {
        raw.hint =
            "MPI_Win_free releases the memory that MPI allocated: copy what you need before that";
        report_finding(&raw, "a %s touches the memory of a window after its MPI_Win_free",
                       call_name(access));
    } else if (zone->follows_empty_segment) {
        raw.hint =
            "this rank asked for 0 bytes, so its own pointer leads to no memory: in a shared "
            "window, get the owner's from MPI_Win_shared_query";
        report_finding(&raw, "a %s goes through the pointer to an empty segment of a window",
                       call_name(access));
    } else if (!may_be_whole_vector(zone, run)) {
        raw.hint = "a window's size is in bytes, not in elements; check that, and the index";
        report_finding(&raw, "a %s reaches %" PRIu64 " bytes past the end of a window's memory",
                       call_name(access), beyond);
    }
}
