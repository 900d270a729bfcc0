/* Questions about the shared objects of this process. None of them loads anything, runs a
 * constructor, changes dlerror or waits for a thread that is in dlopen. */
#pragma once

#include "os/objects.h"

#include <stdatomic.h>

/* The path of the object that holds `address`: "" for the program, NULL for none. */
const char *module_path(const void *address);

bool same_module(const void *a, const void *b);

/* Looks in the shared object that holds `inside`, and then in those it depends on. */
void *module_symbol(const void *inside, const char *name);

/* Whether the shared object that holds `inside` defines the name itself. */
bool module_exports(const void *inside, const char *name);

/* The first definition in the order of loading, even in an object opened with RTLD_LOCAL. */
void *process_symbol(const char *name);

/* The first definition in an object that was loaded after the one that calls this. */
void *next_symbol(const char *name);

INTERNAL _Atomic(const _Atomic uint64_t *) load_counter;
uint64_t count_loads(void);

/* The count grows when an object is mapped, before its constructors run. Cheap on a hot path. */
static inline uint64_t modules_ever_loaded(void) {
    const _Atomic uint64_t *counter = load_relaxed(load_counter);
    return LIKELY(counter) ? load_relaxed(*counter) : count_loads();
}

/* Whether the path's base name begins with one of the prefixes. */
bool has_name_among(const char *path, const char *const *prefixes, size_t count);
#define HAS_NAME_AMONG(path, ...)                                                                  \
    has_name_among(path, (const char *const[]){__VA_ARGS__},                                       \
                   COUNT_OF(((const char *const[]){__VA_ARGS__})))

/* `path` may be NULL. */
bool is_c_library(const char *path);

/* For is_part_of_mpi, which then knows the library under any file name. */
void module_mark_as_mpi(const void *inside);

/* Whether the file is the MPI library, or one of the parts that it loads. */
bool is_part_of_mpi(const char *path);

/* Whether CUDA, HIP or Level Zero has been loaded, so that a buffer may be GPU memory. Cheap
 * enough to ask for each operation. */
bool gpu_runtime_is_loaded(void);
