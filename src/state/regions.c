#include "state/regions.h"

#include "os/pages.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

struct node_area regions_area = {.sparse_size = REGION_TABLE_BYTES};
struct region_table *own_regions;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static size_t reserved; /* regions that have pages */

struct region_table *regions_copy(const struct region_table *table, uint64_t window) {
    for (;; sched_yield()) {
        uint64_t version = regions_begin_reading(table);
        size_t count = load_relaxed(table->count);
        struct region_table *copy = malloc(sizeof *copy + count * sizeof(struct region));
        if (!copy)
            return NULL;
        size_t kept = 0;
        for (size_t i = 0; i < count; i++)
            if (table->regions[i].window == window)
                copy->regions[kept++] = table->regions[i];
        atomic_init(&copy->version, 0);
        atomic_init(&copy->count, kept);
        if (regions_were_stable(table, version))
            return copy;
        free(copy);
    }
}

static void insert(struct region_table *table, struct region region) {
    size_t place = regions_up_to(table, region.first);
    struct region *at = &table->regions[place];
    memmove(at + 1, at, (load_relaxed(table->count) - place) * sizeof *at);
    *at = region;
}

bool regions_merge(struct region_table **copy, const struct region_table *more) {
    struct region_table *table =
        realloc(*copy, sizeof *table + ((*copy)->count + more->count) * sizeof(struct region));
    if (!table)
        return false;
    *copy = table;
    for (size_t i = 0; i < more->count && more->regions[i].first != PROGRESS_MARK;
         i++, table->count++)
        insert(table, more->regions[i]);
    table->end_entry = more->end_entry;
    return true;
}

void regions_start(void *room) {
    if (!room || !pages_reserve(room, sizeof *own_regions))
        room = mmap(NULL, REGION_TABLE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
                    -1, 0);
    own_regions = room == MAP_FAILED ? NULL : room;
}

/* Returns false, and needs no leave, if there is no table. */
static bool enter(void) {
    return own_regions && pthread_mutex_lock(&mutex) == 0;
}

static bool leave(bool result) {
    pthread_mutex_unlock(&mutex);
    return result;
}

static void begin_change(void) {
    store_relaxed(own_regions->version, load_relaxed(own_regions->version) + 1);
    atomic_thread_fence(memory_order_release);
}

static void end_change(size_t count) {
    store_relaxed(own_regions->count, count);
    atomic_store_explicit(&own_regions->version, load_relaxed(own_regions->version) + 1,
                          memory_order_release);
}

static bool make_room(size_t count) {
    enum { STEP = 64 };
    if (count > reserved && WITHIN_LIMIT(REGIONS, count) &&
        pages_reserve(&own_regions->regions[reserved], STEP * sizeof(struct region)))
        reserved += STEP;
    return count <= reserved;
}

bool regions_add(struct region region) {
    if (!enter())
        return false;
    size_t count = load_relaxed(own_regions->count);
    if (!make_room(count + 1))
        return leave(false);
    begin_change();
    insert(own_regions, region);
    if (region.first != PROGRESS_MARK &&
        region.end - region.first > load_relaxed(own_regions->longest))
        store_relaxed(own_regions->longest, region.end - region.first);
    end_change(count + 1);
    return leave(true);
}

static struct region *starting_at(uint64_t window, uint64_t first) {
    for (size_t place = regions_up_to(own_regions, first);
         place-- > 0 && own_regions->regions[place].first == first;)
        if (own_regions->regions[place].window == window)
            return &own_regions->regions[place];
    return NULL;
}

bool regions_remove(uint64_t window, uint64_t first, struct region *removed) {
    if (!enter())
        return false;
    size_t count = load_relaxed(own_regions->count);
    struct region *at = starting_at(window, first);
    if (!at)
        return leave(false);
    *removed = *at;
    begin_change();
    memmove(at, at + 1, (count - 1 - (size_t)(at - own_regions->regions)) * sizeof *at);
    end_change(count - 1);
    return leave(true);
}

void regions_restore(uint64_t window, uint64_t first) {
    if (!enter())
        return;
    struct region *region = starting_at(window, first);
    if (region)
        region->is_released = false;
    leave(true);
}

void regions_disown(uint64_t window) {
    if (!enter())
        return;
    for (size_t i = 0; i < load_relaxed(own_regions->count); i++)
        own_regions->regions[i].is_released |= own_regions->regions[i].window == window;
    leave(true);
}

void regions_remove_window(uint64_t window) {
    if (!enter())
        return;
    size_t kept = 0;
    begin_change();
    for (size_t i = 0; i < load_relaxed(own_regions->count); i++)
        if (own_regions->regions[i].window != window)
            own_regions->regions[kept++] = own_regions->regions[i];
    end_change(kept);
    leave(true);
}

void regions_remove_all(void) {
    if (!enter())
        return;
    begin_change();
    end_change(0);
    leave(true);
}

static bool leave_with(const struct region *region, struct region *found) {
    if (region)
        *found = *region;
    return leave(region);
}

bool regions_note_progress(uint64_t window, int fences, bool is_posted, struct region *mark) {
    if (!enter())
        return false;
    struct region *own = starting_at(window, PROGRESS_MARK);
    if (own) {
        begin_change();
        own->end = (own->end / 2 + (uint64_t)fences) * 2 + is_posted;
        end_change(load_relaxed(own_regions->count));
    }
    return leave_with(own, mark);
}

bool regions_find(uint64_t window, uint64_t first, struct region *found) {
    return enter() && leave_with(starting_at(window, first), found);
}

/* A window's regions are disjoint, so only the last that starts before the end can reach it. */
bool regions_find_overlap(uint64_t window, uint64_t first, uint64_t end, struct region *found) {
    if (first >= end || !enter())
        return false;
    for (size_t place = regions_up_to(own_regions, end - 1); place-- > 0;) {
        const struct region *region = &own_regions->regions[place];
        if (region->window == window && region->first < region->end)
            return leave_with(region->end > first ? region : NULL, found);
    }
    return leave(false);
}

/* Few, since the writer may be this very thread, or have been left behind by fork. */
enum { TRIES = 64 };

uint64_t regions_next_start(uint64_t address) {
    for (int try = 0; try < TRIES; try++, sched_yield()) {
        uint64_t version = regions_begin_reading(own_regions);
        size_t place = regions_up_to(own_regions, address - 1);
        uint64_t start = place < load_relaxed(own_regions->count)
                             ? own_regions->regions[place].first
                             : PROGRESS_MARK;
        if (regions_were_stable(own_regions, version))
            return start;
    }
    return PROGRESS_MARK;
}

static struct region *unreleased_in(uint64_t first, uint64_t end, bool must_start_there) {
    uint64_t reach = must_start_there ? 0 : load_relaxed(own_regions->longest);
    for (size_t place = first < end ? regions_up_to(own_regions, end - 1) : 0; place-- > 0;) {
        struct region *region = &own_regions->regions[place];
        if (region->first < first && first - region->first >= reach)
            break;
        if (!region->is_released && region->first < region->end && region->end > first)
            return region;
    }
    return NULL;
}

bool regions_reach_into(uint64_t first, uint64_t end) {
    for (int try = 0; try < TRIES; try++, sched_yield()) {
        uint64_t version = regions_begin_reading(own_regions);
        bool is_found = unreleased_in(first, end, false);
        if (regions_were_stable(own_regions, version))
            return is_found;
    }
    return false;
}

bool regions_find_any(uint64_t first, uint64_t end, struct region *found) {
    return enter() && leave_with(unreleased_in(first, end, false), found);
}

bool regions_release(uint64_t first, uint64_t end, bool must_start_there, struct region *found) {
    if (!enter())
        return false;
    struct region *region = unreleased_in(first, end, must_start_there);
    if (region)
        region->is_released = true;
    return leave_with(region, found);
}
