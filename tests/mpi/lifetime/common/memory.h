/* Memory to give to windows. */
#pragma once

#include "support/scenario.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <unistd.h>

enum { SIZE = 512 };

/* Macros, so that a finding names the line that uses them. */
#define EXPOSE(base, size)                                                                         \
    MPI_Win_create(base, (MPI_Aint)(size), sizeof(long), MPI_INFO_NULL, MPI_COMM_WORLD, &win)
#define OPEN_DYNAMIC() MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &win)

static inline size_t pages(size_t count) {
    return count * (size_t)sysconf(_SC_PAGESIZE);
}

static inline char *new_pages(size_t count) {
    void *memory = mmap(NULL, pages(count), PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    CHECK(memory != MAP_FAILED);
    return (char *)memory;
}

static inline char *new_segment(size_t count) {
    int id = shmget(IPC_PRIVATE, pages(count), 0600);
    void *memory = shmat(id, NULL, 0);
    CHECK(shmctl(id, IPC_RMID, NULL) == 0 && memory != (void *)-1);
    return (char *)memory;
}

/* MPICH 4.0.2 misplaces unaligned windows. */
static inline char *new_block(size_t size) {
    void *block = aligned_alloc(64, size);
    CHECK(block != NULL);
    return (char *)block;
}

/* Collective, on two ranks. Shows that `win` works and starts at `base`. */
static inline void use_window(void *base) {
    long *first = (long *)base;
    *first = 0; // NOLINT(clang-analyzer-core.NullDereference): it cannot see that CHECK exits
    MPI_Win_fence(0, win);
    ADD(peer);
    MPI_Win_fence(0, win);
    CHECK(*first == 1);
}
