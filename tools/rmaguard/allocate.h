/* Allocation that succeeds or ends the command with a message. The caller frees every result. */
#pragma once

#include "util/compiler.h"

#include <stddef.h>

#define uthash_fatal(message) out_of_memory()
#define utarray_oom() out_of_memory()

_Noreturn void out_of_memory(void);

/* Passes on the result of another allocator, unless it is NULL. */
void *checked(void *allocated) __attribute__((returns_nonnull));

/* Zeroed. */
void *allocate(size_t count, size_t size);

char *copy_of(const char *text);

char *formatted(const char *format, ...) PRINTF(1, 2);

/* `*text` may be NULL at first. */
void append(char **text, const char *format, ...) PRINTF(2, 3);
