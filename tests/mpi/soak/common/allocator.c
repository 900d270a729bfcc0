#include "soak/common/allocator.h"

#include <errno.h>
#include <link.h>
#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*,readability-inconsistent-declaration-*) */
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);
void *__libc_memalign(size_t alignment, size_t size);
void __libc_free(void *block);

#define VISIBLE __attribute__((visibility("default")))
#define CALLER ((uintptr_t)__builtin_return_address(0))

enum { SLOTS = 1 << 18 };

static _Atomic uintptr_t code_first, code_end;
static _Atomic long until_refusal, refusals, in_use;
static _Atomic bool refusal_lasts, refuses_reserve;
static _Thread_local bool refuses_everyone;

static pthread_mutex_t guard = PTHREAD_MUTEX_INITIALIZER;
static void *owned[SLOTS];

static int find_code(struct dl_phdr_info *object, size_t size, void *unused) {
    (void)size, (void)unused;
    for (int i = 0; strstr(object->dlpi_name, "/rmaguard/backend-") && i < object->dlpi_phnum; i++)
        if (object->dlpi_phdr[i].p_type == PT_LOAD && object->dlpi_phdr[i].p_flags & PF_X) {
            code_first = object->dlpi_addr + object->dlpi_phdr[i].p_vaddr;
            code_end = code_first + object->dlpi_phdr[i].p_memsz;
        }
    return 0;
}

static bool is_back_end(uintptr_t caller) {
    if (!code_end)
        dl_iterate_phdr(find_code, NULL);
    return code_first <= caller && caller < code_end;
}

static bool is_refused(uintptr_t caller) {
    long left = until_refusal;
    bool refuses = refuses_everyone;
    if (left > 0 && is_back_end(caller)) {
        until_refusal = left - (left > 1 || !refusal_lasts);
        refuses = left == 1;
    }
    refusals += refuses;
    if (refuses)
        errno = ENOMEM;
    return refuses;
}

static size_t slot_of(const void *block) {
    size_t slot = (uintptr_t)block / 16 * 40503 % SLOTS;
    while (owned[slot] && owned[slot] != block)
        slot = (slot + 1) % SLOTS;
    return slot;
}

static void *counted(void *block, uintptr_t caller) {
    if (block && is_back_end(caller)) {
        pthread_mutex_lock(&guard);
        owned[slot_of(block)] = block;
        in_use += (long)malloc_usable_size(block);
        pthread_mutex_unlock(&guard);
    }
    return block;
}

static void discount(void *block) {
    pthread_mutex_lock(&guard);
    size_t slot = slot_of(block);
    if (owned[slot]) {
        in_use -= (long)malloc_usable_size(block);
        owned[slot] = NULL;
        for (void *moved = NULL; (moved = owned[slot = (slot + 1) % SLOTS]);) {
            owned[slot] = NULL;
            owned[slot_of(moved)] = moved;
        }
    }
    pthread_mutex_unlock(&guard);
}

VISIBLE void *malloc(size_t size) {
    return is_refused(CALLER) ? NULL : counted(__libc_malloc(size), CALLER);
}

VISIBLE void *calloc(size_t count, size_t size) {
    return is_refused(CALLER) ? NULL : counted(__libc_calloc(count, size), CALLER);
}

VISIBLE void *aligned_alloc(size_t alignment, size_t size) {
    if (size > 1 << 20 && is_back_end(CALLER))
        return refuses_reserve ? NULL : __libc_memalign(alignment, size);
    return is_refused(CALLER) ? NULL : counted(__libc_memalign(alignment, size), CALLER);
}

VISIBLE void *realloc(void *block, size_t size) {
    if (is_refused(CALLER))
        return NULL;
    discount(block);
    return counted(__libc_realloc(block, size), CALLER);
}

VISIBLE void free(void *block) {
    discount(block);
    __libc_free(block);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl*,readability-inconsistent-declaration-*) */

long own_heap_in_use(void) {
    return in_use;
}

void refuse_allocation(long nth, bool lasts) {
    refusal_lasts = lasts;
    until_refusal = nth;
}

void refuse_reserve(void) {
    refuses_reserve = true;
}

void refuse_everyone(bool refuses) {
    refuses_everyone = refuses;
}

long allocations_refused(void) {
    return refusals;
}
