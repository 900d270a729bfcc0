/* The loaded objects' import tables. */
#pragma once

#include "base/backend.h"

#include <limits.h>
#include <link.h>
#include <stdbool.h>

struct object {
    int next; /* its place among the loaded objects, plus one */
    char path[PATH_MAX];
    struct dl_phdr_info info;
    void *handle;
    bool is_program;
    bool is_searched; /* for uses of a function's address */
};

/* It may read `path`, `info` and the names of imports, and must not call the loader. */
typedef bool object_filter(const struct object *object, const void *context);

/* Opens the first that passes from place `object->next` on, or returns false. That waits until it
 * is relocated, and keeps it loaded until dlclose. Without `passes`, all do. To open and close one
 * takes time in proportion to all that are loaded. */
bool object_open_next(struct object *object, object_filter *passes, const void *context);

/* A filter: false if none of the symbols that it defines or uses has this text in its name. */
bool object_may_name(const struct object *object, const void *text);

/* The first definition after the caller's object, even in one opened with RTLD_LOCAL. */
void *next_symbol(const char *name);

bool object_holds(const struct object *object, const void *address);

struct import {
    const char *name;
    bool is_weak;
    const ElfW(Rela) * relocation;
    any_function *entry;
};

typedef void import_visitor(const struct object *object, const struct import *import,
                            const void *context);

/* Either those that only calls go through, or all the others. */
void object_visit_imports(const struct object *object, bool are_calls, import_visitor *visit,
                          const void *context);

/* Also one that the loader has made read-only. */
void object_write_entry(const struct object *object, any_function *entry, any_function function);
