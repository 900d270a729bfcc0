#include "checker/lifetime/allocation_hooks.h"

#include "os/imports.h"
#include "state/heap_blocks.h"

#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>

#define HOOKS(X)                                                                                   \
    X(malloc) X(calloc) X(aligned_alloc) X(memalign) X(posix_memalign) X(malloc_usable_size)

enum { HOOKS(HOOK_ID) HOOK_COUNT };

bool allocations_are_listed;

static struct redirection hooks[HOOK_COUNT];
static size_t (*size_of_block)(void *block);

void *note_allocation(void *block, size_t size) {
    if (block && size)
        heap_blocks_add((struct heap_block){(uintptr_t)block, (uintptr_t)block + size,
                                            size_of_block, size_of_block(block)});
    return block;
}

static void *hook_malloc(size_t size) {
    return note_allocation(TYPED_ORIGINAL(malloc)(size), size);
}

static void *hook_calloc(size_t count, size_t size) {
    return note_allocation(TYPED_ORIGINAL(calloc)(count, size), count * size);
}

static void *hook_aligned_alloc(size_t alignment, size_t size) {
    return note_allocation(TYPED_ORIGINAL(aligned_alloc)(alignment, size), size);
}

static void *hook_memalign(size_t alignment, size_t size) {
    return note_allocation(TYPED_ORIGINAL(memalign)(alignment, size), size);
}

static int hook_posix_memalign(void **block, size_t alignment, size_t size) {
    const int error = TYPED_ORIGINAL(posix_memalign)(block, alignment, size);
    if (!error)
        note_allocation(*block, size);
    return error;
}

/* A program that asks may use all of it. */
static size_t hook_malloc_usable_size(void *block) {
    const size_t size = size_of_block(block);
    note_allocation(block, size);
    return size;
}

static struct redirection hooks[HOOK_COUNT] = {HOOKS(HOOK_ENTRY)};

void follow_allocations(size_t (*usable_size)(void *block), const void *caller) {
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&mutex);
    if (!allocations_are_listed) {
        size_of_block = usable_size;
        imports_find_originals(hooks, HOOK_COUNT);
        allocations_are_listed = true;
    }
    pthread_mutex_unlock(&mutex);
    imports_redirect(hooks, HOOK_COUNT, caller);
}
