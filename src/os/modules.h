/* Questions about the shared objects of this process. None of them loads anything, runs a
 * constructor, changes dlerror or waits for a thread that is in dlopen. */
#pragma once

#include "util/compiler.h"

#include <link.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* The path of the object that holds `address`: "" for the program, NULL for none. */
const char *module_path(const void *address);

bool module_holds(const struct dl_phdr_info *module, uintptr_t offset);

bool same_module(const void *a, const void *b);

/* Looks in the shared object that holds `inside`, and then in those it depends on. */
void *module_symbol(const void *inside, const char *name);

/* Whether the shared object that holds `inside` defines the name itself. */
bool module_exports(const void *inside, const char *name);

/* The first definition in the order of loading, even in an object opened with RTLD_LOCAL. */
void *process_symbol(const char *name);

/* The same among the objects that were loaded after the caller's. */
void *next_symbol(const char *name);

struct code_location {
    const char *file;   /* the object's path; for the program, the name that it was started by */
    uintptr_t bias;     /* what was added to the addresses in that file */
    const char *symbol; /* the exported symbol that covers the address, or NULL */
};

/* As dladdr, it reads every symbol of the object. False if no object holds `address`. */
bool module_locate(const void *address, struct code_location *location);

INTERNAL _Atomic(const _Atomic uint64_t *) load_counter;
uint64_t count_loads(void);

/* It grows when an object is mapped, before its constructors run. Cheap enough for a hot path. */
static inline uint64_t modules_ever_loaded(void) {
    const _Atomic uint64_t *counter = load_relaxed(load_counter);
    return LIKELY(counter) ? load_relaxed(*counter) : count_loads();
}

const char *base_name(const char *path);

/* Whether its base name begins with one of them. */
bool has_name_among(const char *path, const char *const *prefixes, size_t count);

/* `path` may be NULL. */
bool is_c_library(const char *path);

/* For is_part_of_mpi, which then knows the library under any file name. */
void module_mark_as_mpi(const void *inside);

/* The library, or one of the parts that it loads. */
bool is_part_of_mpi(const char *path);

/* Whether CUDA, HIP or Level Zero has been loaded, so that a buffer may be GPU memory. Cheap
 * enough to ask for each operation. */
bool gpu_runtime_is_loaded(void);
