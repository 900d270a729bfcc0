#include "checker/races/sampling/choice.h"

#include "checker/races/mpi/delivery.h"
#include "os/clock.h"
#include "state/regions.h"
#include "transport/host.h"

enum { REMEMBERED = 32, TRIES = 8 };

static struct operated_range {
    struct address_range bytes;
    uint64_t window;
    bool was_written;
} remembered[REMEMBERED];
static size_t remembered_count;

/* The steps of SplitMix64. */
static uint64_t next_below(uint64_t *state, uint64_t bound) {
    uint64_t value = *state += 0x9e3779b97f4a7c15;
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
    value = (value ^ value >> 27) * 0x94d049bb133111eb;
    return (value ^ value >> 31) % bound;
}

static uint64_t own_state;

uint64_t random_below(uint64_t bound) {
    own_state = own_state ? own_state : now_ns();
    return next_below(&own_state, bound);
}

/* Half are the first or last byte, a quarter are near those, and the rest are anywhere. */
static uint64_t byte_in(struct address_range bytes, uint64_t *state) {
    const uint64_t size = bytes.end - bytes.first;
    const uint64_t kind = next_below(state, 4);
    uint64_t reach = kind == 3 ? size : 1;
    if (kind == 2)
        reach = larger(size >> next_below(state, 64 - (uint64_t)__builtin_clzll(size)), 1);
    const uint64_t distance = next_below(state, reach);
    return next_below(state, 2) ? bytes.first + distance : bytes.end - 1 - distance;
}

uint64_t choose_byte(struct address_range bytes) {
    return byte_in(bytes, &(uint64_t){random_below(UINT64_MAX)});
}

/* A sampled access never races with what may be a flag. */
static bool is_worth_watching(const struct access_class *operation) {
    return operation->kind <= RECORD_ACCUMULATE && !(operation->traits & POLLS_STORES) &&
           (operation->epoch != IN_PASSIVE_EPOCH ||
            (operation->kind != RECORD_ACCUMULATE && !(operation->traits & MAY_BE_FLAG)));
}

static bool pick_from_records(struct operated_range *range) {
    for (int try = 0; try < TRIES; try++) {
        struct access_record record;
        if (shadow_pick(delivery_shadow_for(races.multi_host_windows && try % 2),
                        random_below(UINT32_MAX), &record, &range->bytes) &&
            is_worth_watching(&record.access_class)) {
            range->window = record.access_class.window;
            range->was_written = record_writes(&record);
            return true;
        }
    }
    return false;
}

void remember_operated_bytes(void) {
    struct operated_range range;
    for (int i = 0; i < TRIES / 2 && pick_from_records(&range); i++)
        remembered[remembered_count++ % REMEMBERED] = range;
}

bool choose_operated_byte(struct watch *watch) {
    struct operated_range range = {0};
    if (!pick_from_records(&range) && remembered_count > 0)
        range = remembered[random_below(smaller(remembered_count, REMEMBERED))];
    const struct race_window *window =
        range.bytes.end ? handle_map_find(&race_windows_by_id, range.window) : NULL;
    if (!window || !window->is_in_use)
        return false;
    const uint64_t address = choose_byte(range.bytes);
    *watch = (struct watch){
        WATCHES_WINDOW,       IS_SAMPLE, address, range.was_written, .window = range.window,
        window->common->rank, address};
    return regions_reach_into(address, address + 1);
}

static struct race_window *shared_window_by(uint64_t *state) {
    struct race_window *chosen = NULL;
    uint64_t count = 0;
    for (struct race_window *window = race_windows; window; window = window->next)
        if (window->is_in_use && is_shared(window) && window->rank_map.count > 1 &&
            next_below(state, ++count) == 0)
            chosen = window;
    return chosen;
}

/* Where one rank has allocated for all, they mostly take equal parts. */
bool choose_shared_byte(uint64_t number, struct watch *watch) {
    struct race_window *window = shared_window_by(&number);
    for (int try = 0; window && try < TRIES; try++) {
        struct window *common = window->common;
        const int rank = try == TRIES - 1 ? 0 : (int)next_below(&number, (uint64_t)common->size);
        MPI_Aint size = 0;
        uintptr_t base = 0;
        if (node_rank_of(rank_map_at(&window->rank_map, rank)) < 0 ||
            common->implementation->query(common, common->created, rank, &size, &(MPI_Aint){0},
                                          &base) != MPI_SUCCESS ||
            size <= 0)
            continue;
        const uint64_t parts =
            next_below(&number, 4) ? 1 : smaller((uint64_t)common->size, (uint64_t)size);
        const uint64_t part = next_below(&number, parts);
        const uint64_t offset = byte_in((struct address_range){(uint64_t)size / parts * part,
                                                               (uint64_t)size / parts * (part + 1)},
                                        &number);
        *watch = (struct watch){
            WATCHES_SHARED_WINDOW,       IS_SAMPLE, base + offset, true, .window = common->id, rank,
            window->bases[rank] + offset};
        return true;
    }
    return false;
}
