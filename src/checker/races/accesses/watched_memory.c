#include "checker/races/accesses/watched_memory.h"

#include "checker/races/core/interval_map.h"
#include "report/coverage.h"
#include "transport/host.h"

#include <stdlib.h>
#include <utlist.h>

enum { HAS_WINDOW = 1 << 0, HAS_BUFFER = 1 << 1, STANDS_FOR_ALL = 1 << 2 };

size_t watched_shared_ranges;
_Atomic bool watches_threads;

static struct interval_map watched;
static uint32_t *windows_at; /* for each entry of the map */

static uint32_t *buffer_entries;
static size_t buffer_entry_count;

/* The numbers of the pages where an access to `bytes` may begin, which is also just before them. */
static struct address_range pages_of(struct address_range bytes) {
    uint64_t first = (bytes.first - smaller(bytes.first, WIDEST_ACCESS)) >> PAGE_BITS;
    return (struct address_range){first,
                                  smaller(((bytes.end - 1) >> PAGE_BITS) + 1, first + MAP_SIZE)};
}

static void count_windows(struct address_range bytes, int change) {
    struct address_range pages = pages_of(bytes);
    for (uint64_t page = pages.first; page < pages.end; page++) {
        uint8_t *entry = &feed->map[page % MAP_SIZE];
        bool has_window = windows_at[page % MAP_SIZE] += (uint32_t)change;
        *entry = (uint8_t)((*entry & ~HAS_WINDOW) | (has_window ? HAS_WINDOW : 0));
    }
}

static struct watched_range *watch(struct watched_range model, struct address_range bytes) {
    windows_at = windows_at ? windows_at : calloc(MAP_SIZE, sizeof *windows_at);
    struct watched_range *range = windows_at ? malloc(sizeof *range) : NULL;
    model.id = range ? interval_map_add(&watched, bytes, range) : 0;
    if (!model.id) {
        free(range);
        coverage_gap("there was no memory to watch a window's loads and stores");
        return NULL;
    }
    *range = model;
    count_windows(bytes, 1);
    return range;
}

struct address_range bytes_watched(const struct watched_range *range) {
    return interval_map_bytes(&watched, range->id);
}

struct watched_range *watch_guard_zone(const struct guard_zone *zone, struct address_range bytes) {
    return watch((struct watched_range){.zone = zone}, bytes);
}

void unwatch(struct watched_range *range) {
    count_windows(bytes_watched(range), -1);
    interval_map_remove(&watched, range->id);
    free(range);
}

void watch_range(struct race_window *window, int rank, uint64_t shift, struct address_range bytes) {
    struct watched_range *range =
        bytes.first < bytes.end ? watch((struct watched_range){window, rank, .shift = shift}, bytes)
                                : NULL;
    if (!range)
        return;
    DL_APPEND(window->watched, range);
    watched_shared_ranges += is_shared(window);
}

static void drop(struct race_window *window, struct watched_range *range) {
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the range is in that list */
    DL_DELETE(window->watched, range);
    watched_shared_ranges -= is_shared(window);
    unwatch(range);
}

void watch_window(struct race_window *window) {
    struct window *common = window->common;
    watch_range(window, common->rank, 0, window->memory);
    for (int rank = 0; is_shared(window) && rank < common->size; rank++) {
        MPI_Aint size = 0;
        uintptr_t base = 0;
        if (rank == common->rank || node_rank_of(rank_map_at(&window->rank_map, rank)) < 0 ||
            common->implementation->query(common, common->created, rank, &size, &(MPI_Aint){0},
                                          &base) != MPI_SUCCESS)
            continue;
        window_list_segment(common, base, size);
        watch_range(window, rank, window->bases[rank] - base,
                    (struct address_range){base, base + (uint64_t)size});
    }
}

void unwatch_window(struct race_window *window) {
    while (window->watched)
        drop(window, window->watched);
}

void unwatch_attachment(struct race_window *window, uint64_t first) {
    for (size_t i = interval_map_find(&watched, (struct address_range){first, first + 1});
         i-- > 0;) {
        struct watched_range *range = watched.values[watched.found.ids[i]];
        if (range->window == window && bytes_watched(range).first == first)
            drop(window, range);
    }
}

void visit_watched_ranges(struct address_range bytes, watched_range_visitor *visit, void *context) {
    size_t count = interval_map_find(&watched, bytes);
    for (const interval_id *id = watched.found.ids; count-- > 0; id++)
        visit(watched.values[*id], ranges_common(interval_map_bytes(&watched, *id), bytes),
              context);
}

/* Without memory for the list of entries, a buffer's pages stay watched. */
void watch_buffer(const struct thread_state *issuer, struct address_range bytes) {
    bool was_watched = true;
    if (!buffer_entries)
        buffer_entries = malloc(MAP_SIZE * sizeof *buffer_entries);
    struct address_range pages = pages_of(bytes);
    for (uint64_t page = pages.first; page < pages.end; page++) {
        uint8_t *entry = &feed->map[page % MAP_SIZE];
        if (!(*entry & HAS_BUFFER) && buffer_entries)
            buffer_entries[buffer_entry_count++] = page % MAP_SIZE;
        was_watched &= *entry & (HAS_BUFFER | HAS_WINDOW) || page < bytes.first >> PAGE_BITS;
        *entry |= HAS_BUFFER;
    }
    if (!was_watched && watches_threads && feed->mask && other_threads_may_run(issuer))
        coverage_gap(
            "threads made too many loads and stores for all memory to stay watched, and a new "
            "buffer was not compared with their earlier ones: raise --race-memory");
}

bool unwatch_buffers(void) {
    while (!watches_threads && buffer_entry_count > 0)
        feed->map[buffer_entries[--buffer_entry_count]] &= (uint8_t)~HAS_BUFFER;
    return !watches_threads;
}

void watch_all_memory(void) {
    if (watches_threads || !feed)
        return;
    watches_threads = true;
    feed->map[0] |= STANDS_FOR_ALL;
    feed->mask = 0;
}

void watch_less_memory(void) {
    feed->mask = MAP_SIZE - 1;
}

bool may_touch_buffer(struct address_range bytes) {
    if (!feed->mask)
        return true;
    struct address_range pages = pages_of(bytes);
    for (uint64_t page = pages.first; page < pages.end; page++)
        if (feed->map[page % MAP_SIZE] & HAS_BUFFER)
            return true;
    return false;
}
