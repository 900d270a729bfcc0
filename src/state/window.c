#include "state/window.h"

#include "state/regions.h"

#include <stdlib.h>

struct handle_map live_windows;
_Atomic size_t live_window_count;
struct freed_handles freed_windows;

struct window *window_new(enum flavor flavor, struct callsite created, uint64_t id) {
    static const _Atomic bool never;
    struct window *window = calloc(1, sizeof *window);
    if (!window)
        return NULL;
    live_window_count++;
    window->flavor = flavor;
    window->created = created;
    window->id = id;
    window->key = id ? id : (uintptr_t)window;
    window->may_be_exposed = &never;
    return window;
}

void window_delete(struct window *window) {
    live_window_count--;
    regions_remove_window(window->key);
    if (window->extents.rank_mask)
        free(window->extents.of_ranks);
    lock_table_destroy(&window->locks);
    group_cache_destroy(&window->start.groups);
    group_cache_destroy(&window->post.groups);
    window_drop(window);
}

void window_drop(struct window *window) {
    if (window->holders-- == 0)
        free(window);
}

void window_list_segment(const struct window *window, uintptr_t first, int64_t size) {
    struct region region;
    if (window->flavor == FLAVOR_SHARED && size > 0 && own_regions &&
        load_relaxed(own_regions->count) < MOST_REGIONS / 4 &&
        !regions_find(window->key, first, &region))
        regions_add(
            (struct region){first, first + (uint64_t)size, window->key, .given = window->created});
}
