/* The loaded objects and their dynamic tables, read in place.
 *
 * The dynamic loader's own functions are no use for this: dlsym and dlopen replace the program's
 * dlerror and wait for a thread that is in dlopen, and RTLD_NOLOAD runs constructors early. */
#pragma once

#include "util/compiler.h"

#include <link.h>
#include <stdbool.h>

typedef ElfW(Sym) elf_symbol;

/* Valid only while a visitor runs. */
struct object {
    struct dl_phdr_info info;
    int place; /* in the order of loading; 0 for the program */
    const ElfW(Dyn) * dynamic;
    const elf_symbol *symbols;
    const char *names;
    const uint32_t *gnu_hash;
    const ElfW(Word) * sysv_hash;
    const ElfW(Half) * versions;
};

/* Returns true to end the walk. Meanwhile no object is added or unmapped, and no other thread
 * walks. A visitor may start a walk of its own, but must not call dlopen, dlsym or dladdr. */
typedef bool object_visitor(const struct object *object, void *context);

/* In the order of loading. Returns whether a visitor ended the walk. */
bool objects_visit(object_visitor *visit, void *context);

/* Visits the one that holds `address`. False if there is none, or as the visitor says. */
bool object_visit_at(const void *address, object_visitor *visit, void *context);

/* Visits those that were loaded after the one that holds `address`. */
bool objects_visit_after(const void *address, object_visitor *visit, void *context);

/* For visitors that write. Returns false if it left out an object that another thread's dlopen has
 * yet to relocate. */
bool objects_visit_relocated(object_visitor *visit, void *context);

/* The same for those that came after modules_ever_loaded gave `loads`, and maybe a few before. */
bool objects_visit_since(uint64_t loads, object_visitor *visit, void *context);

/* The object and then what it depends on, breadth first, as dlsym searches a handle. Its visitor
 * must not start another walk of this kind. */
bool object_visit_scope(const struct object *object, object_visitor *visit, void *context);

bool object_holds(const struct object *object, const void *address);

/* The default version of a symbol that it defines, or NULL. */
const elf_symbol *object_find(const struct object *object, const char *name);

/* The same, for a name that is sought in many objects and hashed once. */
uint32_t symbol_hash(const char *name);
const elf_symbol *object_find_hashed(const struct object *object, const char *name, uint32_t hash);

/* What dlsym would give. NULL for a NULL `symbol`, and in an object that is not relocated yet. */
void *object_resolve(const struct object *object, const elf_symbol *symbol);

/* How many entries `symbols` has. */
size_t object_symbol_count(const struct object *object);

struct import {
    const char *name;
    bool is_weak;
    bool is_defined_here; /* The object's own function, which another may interpose. */
    const ElfW(Rela) * relocation;
    any_function *entry;
};

typedef void import_visitor(const struct object *object, const struct import *import,
                            void *context);

/* Either those that only calls go through, or all the others. */
void object_visit_imports(const struct object *object, bool are_calls, import_visitor *visit,
                          void *context);
