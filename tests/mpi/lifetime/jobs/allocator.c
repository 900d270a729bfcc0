/* An allocator whose blocks glibc cannot read: each has a header of its own, and freeing or
 * measuring one with glibc's functions crashes. malloc_usable_size is optional, as glibc allows. */
#include <errno.h>
#include <malloc.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MAGIC UINT64_C(0x5a5a5a5a5a5a5a58)

void *__libc_memalign(size_t alignment, size_t size);
void __libc_free(void *block);

/* Tells a program that its release arrived here. */
_Atomic size_t test_allocator_releases;

struct header {
    void *start;
    size_t size;
    uint64_t padding;
    uint64_t magic; /* where glibc keeps the size */
};

static struct header *header_of(void *block) {
    struct header *header = (struct header *)block - 1;
    if (header->magic != MAGIC)
        abort();
    return header;
}

void *memalign(size_t alignment, size_t size) {
    const size_t room = alignment > sizeof(struct header) ? alignment : sizeof(struct header);
    char *start = size < SIZE_MAX - room ? __libc_memalign(alignment, room + size) : NULL;
    if (!start)
        return NULL;
    ((struct header *)(start + room))[-1] = (struct header){start, size, 0, MAGIC};
    return start + room;
}

void free(void *block) {
    if (!block)
        return;
    struct header *header = header_of(block);
    header->magic = 0;
    test_allocator_releases++;
    __libc_free(header->start);
}

void *malloc(size_t size) {
    return memalign(16, size);
}

void *calloc(size_t count, size_t size) {
    size_t total = 0;
    void *block = __builtin_mul_overflow(count, size, &total) ? NULL : memalign(16, total);
    return block ? memset(block, 0, total) : NULL;
}

void *realloc(void *block, size_t size) {
    void *moved = memalign(16, size);
    if (moved && block) {
        const size_t old_size = header_of(block)->size;
        memcpy(moved, block, old_size < size ? old_size : size);
        free(block);
    }
    return moved;
}

void *aligned_alloc(size_t alignment, size_t size) {
    return memalign(alignment, size);
}

int posix_memalign(void **block, size_t alignment, size_t size) {
    *block = memalign(alignment, size);
    return *block ? 0 : ENOMEM;
}

void *valloc(size_t size) {
    return memalign((size_t)sysconf(_SC_PAGESIZE), size);
}

#ifdef TELLS_SIZES
size_t malloc_usable_size(void *block) {
    return block ? header_of(block)->size : 0;
}
#endif
