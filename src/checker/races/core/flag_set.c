#include "checker/races/core/flag_set.h"

#include "checker/races/core/budget.h"
#include "util/hash.h"

#include <stdlib.h>

enum { LINE = 64, FIRST_BITS = 3 };

struct flag_line {
    uint64_t number; /* its address, divided by LINE */
    uint64_t bytes;  /* a bit for each; 0 in an unused entry */
};

uint64_t flag_set_generation;

void flag_sets_expire(void) {
    flag_set_generation++;
}

static size_t room_of(const struct flag_set *set) {
    return set->lines ? (size_t)1 << set->bits : 0;
}

void flag_set_release(struct flag_set *set) {
    budget_free_array(set->lines, room_of(set), sizeof *set->lines);
    *set = (struct flag_set){.generation = flag_set_generation};
}

static struct flag_line *entry_for(const struct flag_set *set, uint64_t number) {
    size_t at = hash_slot(number, set->bits);
    while (set->lines[at].bytes && set->lines[at].number != number)
        at = (at + 1) & (room_of(set) - 1);
    return &set->lines[at];
}

static NOINLINE bool grow(struct flag_set *set) {
    struct flag_set grown = *set;
    grown.bits = set->lines ? set->bits + 1 : FIRST_BITS;
    const size_t room = (size_t)1 << grown.bits;
    if (room <= SMALL_ARRAY)
        budget_overdraw(own_budget, room * sizeof *set->lines);
    else if (!budget_take(own_budget, 1, room * sizeof *set->lines))
        return false;
    if (!(grown.lines = calloc(room, sizeof *set->lines))) {
        budget_give_back(own_budget, room * sizeof *set->lines);
        return false;
    }
    for (size_t i = 0; i < room_of(set); i++)
        if (set->lines[i].bytes)
            *entry_for(&grown, set->lines[i].number) = set->lines[i];
    flag_set_release(set);
    *set = grown;
    return true;
}

bool flag_set_add_slowly(struct flag_set *set, struct address_range bytes) {
    if (UNLIKELY(set->generation != flag_set_generation))
        flag_set_release(set);
    for (uint64_t at = bytes.first; at < bytes.end && !set->has_all;) {
        if (UNLIKELY(2 * set->count >= room_of(set)) && !grow(set)) {
            flag_set_release(set);
            set->has_all = true;
            break;
        }
        uint64_t length = smaller(bytes.end - at, LINE - at % LINE);
        struct flag_line *line = entry_for(set, at / LINE);
        set->count += !line->bytes;
        line->number = at / LINE;
        line->bytes |= UINT64_MAX >> (LINE - length) << at % LINE;
        at += length;
    }
    set->latest = set->has_all ? (struct address_range){0} : bytes;
    return !set->has_all;
}

bool flag_set_find(const struct flag_set *set, struct address_range bytes, uint64_t *end) {
    *end = bytes.end;
    if (set->generation != flag_set_generation || !set->count)
        return set->generation == flag_set_generation && set->has_all;
    uint64_t at = bytes.first;
    uint64_t flags = entry_for(set, at / LINE)->bytes;
    const bool is_flag = flags >> at % LINE & 1;
    for (;;) {
        uint64_t unlike = (is_flag ? ~flags : flags) >> at % LINE;
        at += unlike ? (uint64_t)__builtin_ctzll(unlike) : LINE - at % LINE;
        if (unlike || at >= bytes.end)
            break;
        flags = entry_for(set, at / LINE)->bytes;
    }
    *end = smaller(at, bytes.end);
    return is_flag;
}
