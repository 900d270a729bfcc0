/* Questions about the shared objects of this process. None of them loads anything. */
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

/* The path of the object that holds `address`: "" for the program, NULL for none. It does not wait
 * for a thread that is in dlopen. */
const char *module_path(const void *address);

bool module_holds(const struct dl_phdr_info *module, uintptr_t offset);

bool same_module(const void *a, const void *b);

/* Looks in the object that holds `inside`, and then in those it depends on. */
void *module_symbol(const void *inside, const char *name);

/* It grows with each dlopen that loads something. */
uint64_t modules_ever_loaded(void);

const char *base_name(const char *path);

/* Whether its base name begins with one of them. */
bool has_name_among(const char *path, const char *const *prefixes, size_t count);

/* `path` may be NULL. */
bool is_c_library(const char *path);

/* The library, or one of the parts that it loads. */
bool is_part_of_mpi(const char *path);

/* Whether CUDA, HIP or Level Zero is loaded, so that a buffer may be GPU memory. */
bool gpu_runtime_is_loaded(void);
