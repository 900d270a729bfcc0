#include "checker/races/core/budget.h"

#include "util/arithmetic.h"

#include <stdlib.h>
#include <sys/mman.h>

size_t budget_size;
struct budget *own_budget;
void (*budget_make_room)(void);

size_t budget_take(struct budget *budget, size_t count, size_t item_size) {
    if (budget == own_budget && budget_make_room)
        budget_make_room();
    count = smaller(count, budget_left(budget) / item_size);
    budget_overdraw(budget, count * item_size);
    return count;
}

void *budget_map(void) {
    void *memory = mmap(NULL, budget_size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

/* A large array grows in smaller steps, since its unused room is lost to the other tables. */
void *budget_grow_array(void *items, size_t *room, size_t item_size) {
    enum { FIRST_ROOM = 4, LARGE = 1 << 14 };
    size_t more = *room < LARGE ? larger(*room, FIRST_ROOM) : *room / 4;
    if (*room < SMALL_ARRAY)
        budget_overdraw(own_budget, more * item_size);
    else
        more = budget_take(own_budget, more, item_size);
    void *grown = more ? realloc(items, (*room + more) * item_size) : NULL;
    if (grown)
        *room += more;
    else
        budget_give_back(own_budget, more * item_size);
    return grown;
}

void budget_free_array(void *items, size_t room, size_t item_size) {
    free(items);
    budget_give_back(own_budget, room * item_size);
}
