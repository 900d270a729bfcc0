#include "state/heap_blocks.h"

#include "os/safe_read.h"
#include "report/coverage.h"
#include "util/arithmetic.h"
#include "util/compiler.h"

#include <errno.h>
#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* Handlers of a fork may allocate, so none can hold the mutex. A child finds all zeros instead. */
static struct table {
    pthread_mutex_t mutex;
    void *tree;
} * table;

/* In a program that is not position-independent, our own allocations may pass the hooks too. */
PRELOADED_THREAD_LOCAL(bool, is_listing_blocks);

static void make_table(void) {
    void *page =
        mmap(NULL, sizeof *table, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page != MAP_FAILED && madvise(page, sizeof *table, MADV_WIPEONFORK) == 0)
        table = page;
    is_listing_blocks = true;
    if (!table)
        coverage_gap("blocks of memory cannot be listed, which takes Linux 4.14 or later");
}

/* False if there is no table, or for such an allocation. */
static bool lock(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (is_listing_blocks)
        return false;
    pthread_once(&once, make_table);
    return is_listing_blocks = table && pthread_mutex_lock(&table->mutex) == 0;
}

static void unlock(void) {
    is_listing_blocks = false;
    pthread_mutex_unlock(&table->mutex);
}

/* Blocks that overlap are equal. */
static int compare(const void *one, const void *other) {
    const struct heap_block *a = one;
    const struct heap_block *b = other;
    return (a->first >= b->end) - (a->end <= b->first);
}

static struct heap_block *find(uintptr_t first, uintptr_t end) {
    struct heap_block *const *node =
        tfind(&(struct heap_block){first, .end = end}, &table->tree, compare);
    return node ? *node : NULL;
}

static void delete_block(struct heap_block *block) {
    tdelete(block, &table->tree, compare);
    free(block);
}

/* Marks the bytes that the allocator has added, to show whether the block has grown into them. */
static const char mark[] = "\xd7\xa5\xc3\x9e\xb1\xf4\x8d\xe9";

static size_t length_of_mark(const struct heap_block *block) {
    return block->usable_size ? smaller(block->first + block->usable - block->end, sizeof mark - 1)
                              : 0;
}

void heap_blocks_add(struct heap_block block) {
    const int saved_errno = errno;
    if (block.first >= block.end || !lock())
        return;
    memcpy((void *)block.end, mark, length_of_mark(&block));
    for (struct heap_block *old = NULL; (old = find(block.first, block.end));)
        delete_block(old);
    struct heap_block *copy = malloc(sizeof *copy);
    if (copy)
        *copy = block;
    if (copy && !tsearch(copy, &table->tree, compare))
        free(copy);
    unlock(); /* NOLINT(clang-analyzer-unix.Malloc): the tree has it */
    errno = saved_errno;
}

size_t heap_blocks_remove(uintptr_t first) {
    if (!lock())
        return 0;
    struct heap_block *block = find(first, first + 1);
    const size_t size = block && block->first == first ? block->end - first : 0;
    if (size)
        delete_block(block);
    unlock();
    return size;
}

bool heap_block_holding(uintptr_t address, struct heap_block *found) {
    if (!lock())
        return false;
    const struct heap_block *block = find(address, address + 1);
    if (block)
        *found = *block;
    unlock();
    return block;
}

static void ask_allocator(void *context) {
    struct heap_block *block = context;
    if (block->usable_size((void *)block->first) != block->usable)
        block->end = UINTPTR_MAX;
    else if (memcmp((const void *)block->end, mark, length_of_mark(block)) != 0)
        block->end = block->first + block->usable;
}

uintptr_t heap_block_present_end(const struct heap_block *block) {
    struct heap_block now = *block;
    return !block->usable_size ||
                   (safe_read_may_try(block->first, 1) && safe_read(ask_allocator, &now))
               ? now.end
               : UINTPTR_MAX;
}
