#include "checker/races/accesses/watched_memory.h"

#include "report/coverage.h"
#include "transport/host.h"

#include <stdlib.h>

enum { HAS_WINDOW = 1 << 0, HAS_BUFFER = 1 << 1, STANDS_FOR_ALL = 1 << 2 };

static struct intervals *set;
static struct holding *holdings; /* by their id in the set */
static uint32_t room;
static size_t shared_count;
static uint32_t *windows_at; /* for each entry of the map */

static uint32_t *buffer_entries;
static size_t buffer_entry_count;
static _Atomic bool has_threads;

struct pages {
    uint64_t first;
    uint64_t end;
};

/* An access that begins just before them may reach in. */
static struct pages pages_of(struct address_range bytes) {
    uint64_t first = (bytes.first - smaller(bytes.first, WIDEST_ACCESS)) >> PAGE_BITS;
    return (struct pages){first, smaller(((bytes.end - 1) >> PAGE_BITS) + 1, first + MAP_SIZE)};
}

static void count_windows(struct address_range bytes, int change) {
    struct pages pages = pages_of(bytes);
    for (uint64_t page = pages.first; page < pages.end; page++) {
        uint8_t *entry = &feed->map[page % MAP_SIZE];
        bool has_window = windows_at[page % MAP_SIZE] += (uint32_t)change;
        *entry = (uint8_t)((*entry & ~HAS_WINDOW) | (has_window ? HAS_WINDOW : 0));
    }
}

static bool make_room(void) {
    if (!windows_at && !(windows_at = calloc(MAP_SIZE, sizeof *windows_at)))
        return false;
    if (set && set->used + 1 < room)
        return true;
    uint32_t wanted = room ? 2 * room : 16;
    struct holding *more = realloc(holdings, wanted * sizeof *more);
    holdings = more ? more : holdings;
    size_t size = sizeof *set + wanted * sizeof(struct interval);
    struct intervals *larger_set = more ? aligned_alloc(_Alignof(struct intervals), size) : NULL;
    if (!larger_set)
        return false;
    memset(larger_set, 0, size);
    if (set)
        memcpy(larger_set, set, sizeof *set + room * sizeof(struct interval));
    free(set);
    set = larger_set;
    room = wanted;
    return true;
}

static void add(struct holding holding, struct address_range bytes) {
    if (bytes.first >= bytes.end)
        return;
    if (!make_room()) {
        coverage_gap("there was no memory to watch a window's loads and stores");
        return;
    }
    interval_id id = intervals_add(set, bytes);
    holding.next = holding.window->first_holding;
    holdings[holding.next].previous = holding.window->first_holding = id;
    holdings[id] = holding;
    shared_count += is_shared(holding.window);
    count_windows(bytes, 1);
}

static void drop(interval_id id) {
    const struct holding *holding = &holdings[id];
    *(holding->previous ? &holdings[holding->previous].next : &holding->window->first_holding) =
        holding->next;
    holdings[holding->next].previous = holding->previous;
    shared_count -= is_shared(holding->window);
    count_windows(set->nodes[id].bytes, -1);
    intervals_remove(set, id);
}

void watch_attachment(struct race_window *window, struct address_range bytes) {
    add((struct holding){window, window->common->rank, .shift = 0}, bytes);
}

void watch_window(struct race_window *window) {
    struct window *common = window->common;
    watch_attachment(window, window->memory);
    for (int rank = 0; is_shared(window) && rank < common->size; rank++) {
        MPI_Aint size = 0;
        uintptr_t base = 0;
        if (rank == common->rank || node_rank_of(rank_map_at(&window->rank_map, rank)) < 0 ||
            common->implementation->query(common, common->created, rank, &size, &(MPI_Aint){0},
                                          &base) != MPI_SUCCESS)
            continue;
        window_list_segment(common, base, size);
        add((struct holding){window, rank, .shift = window->bases[rank] - base},
            (struct address_range){base, base + (uint64_t)size});
    }
}

void unwatch_window(struct race_window *window) {
    while (window->first_holding)
        drop(window->first_holding);
}

/* From malloc, unless they fit in `few`. Without memory, those that fit. */
static interval_id *find(struct address_range bytes, interval_id *few, size_t *count) {
    size_t all = set ? intervals_find(set, bytes, few, *count) : 0;
    interval_id *many = all > *count ? malloc(all * sizeof *many) : NULL;
    if (all > *count && !many)
        coverage_gap("there was no memory to watch a window's loads and stores");
    *count = many ? intervals_find(set, bytes, many, all) : smaller(all, *count);
    return many ? many : few;
}

void unwatch_attachment(const struct race_window *window, uint64_t first) {
    interval_id few[16];
    size_t count = COUNT_OF(few);
    interval_id *found = find((struct address_range){first, first + 1}, few, &count);
    for (size_t i = 0; i < count; i++)
        if (holdings[found[i]].window == window && set->nodes[found[i]].bytes.first == first)
            drop(found[i]);
    if (found != few)
        free(found);
}

void visit_holdings(struct address_range bytes, holding_visitor *visit, void *context) {
    interval_id few[16];
    size_t count = COUNT_OF(few);
    interval_id *found = find(bytes, few, &count);
    for (size_t i = 0; i < count; i++) {
        struct address_range whole = set->nodes[found[i]].bytes;
        visit(
            &holdings[found[i]],
            (struct address_range){larger(whole.first, bytes.first), smaller(whole.end, bytes.end)},
            context);
    }
    if (found != few)
        free(found);
}

bool has_shared_holdings(void) {
    return shared_count;
}

/* Without memory for the list, they stay watched. */
void watch_buffer(const struct thread_state *issuer, struct address_range bytes) {
    bool was_watched = true;
    if (!buffer_entries)
        buffer_entries = malloc(MAP_SIZE * sizeof *buffer_entries);
    struct pages pages = pages_of(bytes);
    for (uint64_t page = pages.first; page < pages.end; page++) {
        uint8_t *entry = &feed->map[page % MAP_SIZE];
        if (!(*entry & HAS_BUFFER) && buffer_entries)
            buffer_entries[buffer_entry_count++] = page % MAP_SIZE;
        was_watched &= *entry & (HAS_BUFFER | HAS_WINDOW) || page < bytes.first >> PAGE_BITS;
        *entry |= HAS_BUFFER;
    }
    if (!was_watched && has_threads && feed->mask && thread_has_company(issuer))
        coverage_gap(
            "threads made too many loads and stores for all memory to stay watched, and a new "
            "buffer was not compared with their earlier ones: raise --race-memory");
}

bool unwatch_buffers(void) {
    while (!has_threads && buffer_entry_count > 0)
        feed->map[buffer_entries[--buffer_entry_count]] &= (uint8_t)~HAS_BUFFER;
    return !has_threads;
}

void watch_all_memory(void) {
    if (has_threads)
        return;
    has_threads = true;
    feed->map[0] |= STANDS_FOR_ALL;
    feed->mask = 0;
}

void watch_less_memory(void) {
    feed->mask = MAP_SIZE - 1;
}

bool watches_threads(void) {
    return has_threads;
}

bool may_touch_buffer(struct address_range bytes) {
    if (!feed->mask)
        return true;
    struct pages pages = pages_of(bytes);
    for (uint64_t page = pages.first; page < pages.end; page++)
        if (feed->map[page % MAP_SIZE] & HAS_BUFFER)
            return true;
    return false;
}
