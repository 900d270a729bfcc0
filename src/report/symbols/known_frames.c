#include "report/symbols/known_frames.h"

#include "report/symbols/code_modules.h"

#include <pthread.h>
#include <stdlib.h>

enum { FIRST_BITS = 12 };

static struct known_frame first_frames[1 << FIRST_BITS];
static const struct frame_table first_table = {FIRST_BITS, first_frames};
_Atomic(const struct frame_table *) frame_table = &first_table;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER; /* for writers */
static size_t count;

bool known_frame_renew(struct known_frame *known) {
    uint64_t loads = modules_ever_loaded();
    const void *address = load_relaxed(known->address);
    if (site_in_module(code_module_of(address), address) != load_relaxed(known->site))
        return false;
    store_relaxed(known->valid_until, loads);
    return true;
}

static void copy_frame(struct known_frame *to, const struct known_frame *from) {
    store_relaxed(to->size, load_relaxed(from->size));
    store_relaxed(to->return_at, load_relaxed(from->return_at));
    store_relaxed(to->site, load_relaxed(from->site));
    store_relaxed(to->valid_until, load_relaxed(from->valid_until));
    atomic_store_explicit(&to->address, load_relaxed(from->address), memory_order_release);
}

static bool make_room(void) {
    const struct frame_table *old = frame_table;
    size_t capacity = (size_t)1 << old->bits;
    if (count < capacity / 2)
        return true;
    struct frame_table *table = calloc(1, sizeof *table + 2 * capacity * sizeof *old->frames);
    if (!table)
        return false;
    *table = (struct frame_table){old->bits + 1, (struct known_frame *)(table + 1)};
    for (const struct known_frame *each = old->frames; each < old->frames + capacity; each++)
        if (load_relaxed(each->address))
            copy_frame(frame_table_place(table, load_relaxed(each->address)), each);
    frame_table = table;
    return true;
}

void known_frame_add(const void *address, uint32_t size, uint32_t return_at) {
    uint64_t loads = modules_ever_loaded();
    const struct code_module *module = code_module_of(address);
    struct known_frame fresh = {address, site_in_module(module, address),
                                module && !module->is_plugin ? UINT64_MAX : loads, size, return_at};
    pthread_mutex_lock(&mutex);
    struct known_frame *known = known_frame_peek(address);
    if (known && load_relaxed(known->site) != load_relaxed(fresh.site)) {
        copy_frame(known, &fresh);
    } else if (known && load_relaxed(known->size) != size) {
        store_relaxed(known->size, FRAME_SIZE_VARIES);
    } else if (!known && address && make_room()) {
        copy_frame(frame_table_place(frame_table, address), &fresh);
        count++;
    }
    pthread_mutex_unlock(&mutex);
}
