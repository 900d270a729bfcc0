/* The loaded objects and their dynamic tables, read in place.
 *
 * The dynamic loader's own functions are no use for this: dlsym and dlopen replace the program's
 * dlerror and wait for a thread that is in dlopen, and RTLD_NOLOAD runs constructors early. */
#pragma once

#include "util/compiler.h"

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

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

/* Finds the tables of an object that was not met in a walk. Takes no lock. */
struct object object_read(const struct dl_phdr_info *info, int place);

const char *base_name(const char *path);

/* Whether a segment holds `offset`, which is an address less the object's bias. */
bool module_holds(const struct dl_phdr_info *module, uintptr_t offset);

/* How many objects the process has ever loaded and unloaded. */
struct load_counts {
    uint64_t loads, unloads;
};
struct load_counts objects_count_loads(void);

/* Returns true to end the walk. Meanwhile no object is added or unmapped, and no other thread
 * walks. A visitor may start a walk of its own, but must not call dlopen, dlsym or dladdr. */
typedef bool object_visitor(const struct object *object, void *context);

/* In the order of loading. Returns whether a visitor ended the walk. */
bool objects_visit(object_visitor *visit, void *context);

/* Visits the object that holds `address`. False if there is none, or as the visitor says. */
bool object_visit_at(const void *address, object_visitor *visit, void *context);

/* Visits the objects that were loaded after the one that holds `address`. */
bool objects_visit_after(const void *address, object_visitor *visit, void *context);

/* For visitors that write. Returns false if it left out an object that another thread's dlopen has
 * yet to relocate. */
bool objects_visit_relocated(object_visitor *visit, void *context);

/* As objects_visit_relocated, for those loaded since the count was `loads`, and maybe a few more.
 */
bool objects_visit_since(uint64_t loads, object_visitor *visit, void *context);

/* The object and then what it depends on, breadth first, as dlsym searches a handle. Its visitor
 * must not start another walk of this kind. */
bool object_visit_scope(const struct object *object, object_visitor *visit, void *context);

bool object_holds(const struct object *object, const void *address);

/* The default version of a symbol that the object defines, or NULL. */
const elf_symbol *object_find(const struct object *object, const char *name);

/* For a name that is sought in many objects, and hashed once. */
uint32_t symbol_hash(const char *name);
const elf_symbol *object_find_hashed(const struct object *object, const char *name, uint32_t hash);

/* What dlsym would give. NULL for a NULL `symbol`, and in an object that is not relocated yet. */
void *object_resolve(const struct object *object, const elf_symbol *symbol);

/* How many entries `symbols` has. */
size_t object_symbol_count(const struct object *object);

/* The exported function that covers the address, or NULL. Reads every symbol, as dladdr does. */
const char *object_function_at(const struct object *object, uintptr_t address);

struct import {
    const char *name;
    const elf_symbol *symbol; /* The object may define it itself, for another to interpose. */
    const ElfW(Rela) * relocation;
    any_function *entry;
};

typedef void import_visitor(const struct object *object, const struct import *import,
                            void *context);

/* Only calls go through an entry of the PLT. Any other may give a function's address. */
enum import_kinds { OTHER_IMPORTS, PLT_IMPORTS, ALL_IMPORTS };

void object_visit_imports(const struct object *object, enum import_kinds kinds,
                          import_visitor *visit, void *context);
