#include "state/heap_blocks.h"

#include "os/safe_read.h"

#include <errno.h>
#include <pthread.h>
#include <search.h>
#include <stdlib.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static void *tree;

static void lock(void) {
    pthread_mutex_lock(&mutex);
}

static void unlock(void) {
    pthread_mutex_unlock(&mutex);
}

static void prepare_for_fork(void) {
    pthread_atfork(lock, unlock, unlock);
}

/* Blocks that overlap are equal. */
static int compare(const void *one, const void *other) {
    const struct heap_block *a = one;
    const struct heap_block *b = other;
    return (a->first >= b->end) - (a->end <= b->first);
}

static struct heap_block *find(uintptr_t first, uintptr_t end) {
    struct heap_block *const *node = tfind(&(struct heap_block){first, .end = end}, &tree, compare);
    return node ? *node : NULL;
}

static void delete_block(struct heap_block *block) {
    tdelete(block, &tree, compare);
    free(block);
}

void heap_blocks_add(struct heap_block block) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    const int saved_errno = errno;
    pthread_once(&once, prepare_for_fork);
    lock();
    for (struct heap_block *old = NULL; (old = find(block.first, block.end));)
        delete_block(old);
    struct heap_block *copy = malloc(sizeof *copy);
    if (copy)
        *copy = block;
    if (copy && !tsearch(copy, &tree, compare))
        free(copy);
    unlock(); /* NOLINT(clang-analyzer-unix.Malloc): the tree has it */
    errno = saved_errno;
}

size_t heap_blocks_remove(uintptr_t first) {
    lock();
    struct heap_block *block = find(first, first + 1);
    const size_t size = block && block->first == first ? block->end - first : 0;
    if (size)
        delete_block(block);
    unlock();
    return size;
}

bool heap_block_holding(uintptr_t address, struct heap_block *found) {
    lock();
    const struct heap_block *block = find(address, address + 1);
    if (block)
        *found = *block;
    unlock();
    return block;
}

static void ask_allocator(void *context) {
    struct heap_block *block = context;
    block->usable = block->usable_size((void *)block->first);
}

bool heap_block_is_intact(const struct heap_block *block) {
    struct heap_block now = *block;
    return !block->usable_size || (safe_read_may_try(block->first, 1) &&
                                   safe_read(ask_allocator, &now) && now.usable == block->usable);
}
