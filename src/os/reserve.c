#include "os/reserve.h"

#include "util/compiler.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* The reserve's pages are not touched until they are needed. Each slab is cut into blocks of one
 * size. Handing the reserve back to malloc instead would let the program take it. */
enum { SLAB = 128 << 10, SLABS = 64, SMALLEST_BITS = 4, SIZES = 14 };
_Static_assert(1 << (SMALLEST_BITS + SIZES - 1) == SLAB, "the largest block is a slab");

static char *slabs;
static size_t slabs_used;
static uint8_t size_in_slab[SLABS];
static void *free_lists[SIZES];
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
__typeof__(malloc) __real_malloc, __wrap_malloc;
__typeof__(calloc) __real_calloc, __wrap_calloc;
__typeof__(realloc) __real_realloc, __wrap_realloc;
__typeof__(aligned_alloc) __real_aligned_alloc, __wrap_aligned_alloc;
__typeof__(free) __real_free, __wrap_free;

void reserve_start(void) {
    slabs = __real_aligned_alloc(SLAB, (size_t)SLABS * SLAB);
}

static size_t bytes_in(unsigned size) {
    return (size_t)1 << (SMALLEST_BITS + size);
}

static bool is_reserved(const void *block) {
    return UNLIKELY((uintptr_t)block - (uintptr_t)slabs < (size_t)SLABS * SLAB) && slabs;
}

static unsigned size_of(const void *block) {
    return size_in_slab[((const char *)block - slabs) / SLAB];
}

static void put_back(void *block, unsigned size) {
    *(void **)block = free_lists[size];
    free_lists[size] = block;
}

/* The block is all zeros, and aligned to its size. */
static COLD void *take(size_t bytes) {
    unsigned size = 0;
    if (!slabs || bytes > SLAB)
        return NULL;
    while (bytes_in(size) < bytes)
        size++;
    pthread_mutex_lock(&mutex);
    if (!free_lists[size] && slabs_used < SLABS) {
        for (size_t at = 0; at < SLAB; at += bytes_in(size))
            put_back(slabs + slabs_used * SLAB + at, size);
        size_in_slab[slabs_used++] = (uint8_t)size;
    }
    void *block = free_lists[size];
    if (block)
        free_lists[size] = *(void **)block;
    pthread_mutex_unlock(&mutex);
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
    pthread_mutex_lock(&mutex);
    put_back(block, size_of(block));
    pthread_mutex_unlock(&mutex);
}

/* The size of one of malloc's blocks is not known, so such a block cannot move to the reserve. */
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
