/* Changes to a loaded object's tables. Each page is left with the protection that it had. They are
 * for visitors of objects_visit_relocated, whose lock keeps two of ours from meeting on a page. */
#pragma once

#include "os/objects.h"

/* A run of changes to one object, which keeps up to MOST_OPEN_PAGES pages writable until its end.
 */
enum { MOST_OPEN_PAGES = 64 };
struct object_writes {
    const struct object *object;
    bool has_failed;
    int open_count;
    uintptr_t open_pages[MOST_OPEN_PAGES];
};

/* Whether the aligned word at `address` can be written now. */
bool object_writes_allow(struct object_writes *writes, const void *address);

/* False if a page could not be made writable. */
bool object_writes_end(struct object_writes *writes);

bool object_write_entry(const struct object *object, any_function *entry, any_function function);
