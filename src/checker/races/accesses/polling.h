/* Whether the code at a site waits for memory to change. A flag that has already arrived is read
 * only once, so no count of accesses can tell. Needs the race lock. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum polling {
    POLLS_NOT,
    POLLS_MAYBE, /* the value decides a branch near a loop, or is returned at once */
    POLLS_SURELY /* and that loop counts nothing */
};

/* For a load. Where the code cannot be decoded, any may poll. */
enum polling polling_of_load(uint64_t site, bool is_return_address);

/* As polling_of_load, where only its end is known. */
enum polling polling_of_load_before(uint64_t next_instruction);

/* For a call: whether there is a loop around it, or just after. */
bool may_be_repeated(uint64_t return_address);
