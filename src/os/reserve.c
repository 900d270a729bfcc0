#include "os/reserve.h"

#include "util/compiler.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* Its pages are not touched until they are needed. Each shelf is cut into blocks of one size. */
enum { SHELF = 128 << 10, SHELVES = 64, SMALLEST_BITS = 4, SIZES = 14 };
_Static_assert(1 << (SMALLEST_BITS + SIZES - 1) == SHELF, "the largest block is a shelf");

static char *shelves;
static size_t shelves_used;
static uint8_t size_on_shelf[SHELVES];
static void *spare[SIZES];
static pthread_mutex_t guard = PTHREAD_MUTEX_INITIALIZER;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
__typeof__(malloc) __real_malloc, __wrap_malloc;
__typeof__(calloc) __real_calloc, __wrap_calloc;
__typeof__(realloc) __real_realloc, __wrap_realloc;
__typeof__(aligned_alloc) __real_aligned_alloc, __wrap_aligned_alloc;
__typeof__(free) __real_free, __wrap_free;

void reserve_start(void) {
    shelves = __real_aligned_alloc(SHELF, (size_t)SHELVES * SHELF);
}

static size_t bytes_in(unsigned size) {
    return (size_t)1 << (SMALLEST_BITS + size);
}

static bool is_reserved(const void *block) {
    return UNLIKELY((uintptr_t)block - (uintptr_t)shelves < (size_t)SHELVES * SHELF) && shelves;
}

static unsigned size_of(const void *block) {
    return size_on_shelf[((const char *)block - shelves) / SHELF];
}

static void put_back(void *block, unsigned size) {
    *(void **)block = spare[size];
    spare[size] = block;
}

/* All zeros, and aligned to its size. */
static COLD void *take(size_t bytes) {
    unsigned size = 0;
    if (!shelves || bytes > SHELF)
        return NULL;
    while (bytes_in(size) < bytes)
        size++;
    pthread_mutex_lock(&guard);
    if (!spare[size] && shelves_used < SHELVES) {
        for (size_t at = 0; at < SHELF; at += bytes_in(size))
            put_back(shelves + shelves_used * SHELF + at, size);
        size_on_shelf[shelves_used++] = (uint8_t)size;
    }
    void *block = spare[size];
    if (block)
        spare[size] = *(void **)block;
    pthread_mutex_unlock(&guard);
    return block ? memset(block, 0, bytes) : NULL;
}

void *__wrap_malloc(size_t bytes) {
    void *block = __real_malloc(bytes);
    return LIKELY(block) ? block : take(bytes);
}

void *__wrap_calloc(size_t count, size_t bytes) {
    void *block = __real_calloc(count, bytes);
    return LIKELY(block) || __builtin_mul_overflow(count, bytes, &bytes) ? block : take(bytes);
}

void *__wrap_aligned_alloc(size_t alignment, size_t bytes) {
    void *block = __real_aligned_alloc(alignment, bytes);
    return LIKELY(block) ? block : take(bytes > alignment ? bytes : alignment);
}

void __wrap_free(void *block) {
    if (!is_reserved(block)) {
        __real_free(block);
        return;
    }
    pthread_mutex_lock(&guard);
    put_back(block, size_of(block));
    pthread_mutex_unlock(&guard);
}

/* The size of one of malloc's blocks is not known, so that cannot move here. */
void *__wrap_realloc(void *block, size_t bytes) {
    if (block && !is_reserved(block))
        return __real_realloc(block, bytes);
    size_t kept = block ? bytes_in(size_of(block)) : 0;
    void *moved = __wrap_malloc(bytes);
    if (moved && block) {
        memcpy(moved, block, kept < bytes ? kept : bytes);
        __wrap_free(block);
    }
    return moved;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
