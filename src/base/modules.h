/* Questions about the shared objects of this process. None of them loads anything. */
#pragma once

#include <stdbool.h>

/* The path of the object that holds `address`, or NULL. */
const char *module_path(const void *address);

bool same_module(const void *a, const void *b);

/* Looks in the object that holds `inside`, and then in those it depends on. */
void *module_symbol(const void *inside, const char *name);

/* The first definition after the caller's object, even in one opened with RTLD_LOCAL. */
void *next_symbol(const char *name);

const char *base_name(const char *path);

/* `path` may be NULL. */
bool is_c_library(const char *path);

/* Whether CUDA, HIP or Level Zero is loaded, so that a buffer may be GPU memory. */
bool gpu_runtime_is_loaded(void);
