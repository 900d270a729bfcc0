#include "state/window_census.h"

void window_census_add(void *window, void *census) {
    const struct window *added = window;
    struct census_entry *entries = ((struct window_census *)census)->entries;
    const void *line = site_place(added->created.address);
    size_t place = 0;
    while (place < CENSUS_PLACES - 1 && entries[place].count &&
           site_place(entries[place].created.address) != line)
        place++;
    struct census_entry entry = entries[place];
    if (site_place(entry.created.address) != line)
        entry = (struct census_entry){.created = added->created};
    entry.count++;
    entry.overwritten += entry.handle_at == added->handle_at;
    entry.handle_at = added->handle_at;
    for (; place > 0 && entries[place - 1].count < entry.count; place--)
        entries[place] = entries[place - 1];
    entries[place] = entry;
}
