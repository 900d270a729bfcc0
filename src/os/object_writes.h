/* Changes to a loaded object's tables. Each page is left with the protection that it had. They are
 * for visitors of objects_visit_relocated, whose lock keeps two of ours from meeting on a page. */
#pragma once

#include "os/objects.h"

/* A batch of changes to one object, whose pages stay writable until its end. */
enum { MOST_OPEN_PAGES = 64 };
struct object_writes {
    const struct object *object;
    bool has_failed;
    int open_count;
    uintptr_t open_pages[MOST_OPEN_PAGES];
};

void object_writes_store(struct object_writes *writes, const void *word, uintptr_t value);

/* Makes the dynamic loader pass over one of the object's functions. */
void object_writes_hide(struct object_writes *writes, const elf_symbol *symbol);

/* False if a page could not be made writable. */
bool object_writes_end(struct object_writes *writes);

bool object_write_entry(const struct object *object, any_function *entry, any_function function);
