/* Memory that the ranks of one host share. It has no name, so a killed job leaves none behind, and
 * it takes no room from the program's /dev/shm. MADV_REMOVE gives pages back. */
#pragma once

#include "mpi/library.h"
#include "transport/node_area.h"

#include <stddef.h>

struct host_memory {
    char *base; /* aligned to a page, and zeroed */
    size_t size;
    _Atomic int *users; /* NULL unless it is a small block */
};

struct host_memory_request {
    size_t size;
    size_t alignment; /* a power of two, or 0 */
    /* Each rank reserves the pages of its own part, so that they are near it and a shortage shows
     * now, not as SIGBUS later. Between them the parts must cover all but the spare. */
    size_t own_start;
    size_t own_size;
    size_t spare; /* how much of it nobody reserves */
};

/* Collective over `comm`, whose ranks are on one host. Returns 0 or an errno value, the same on
 * every rank. */
int host_memory_map(struct host_memory *memory, MPI_Comm comm,
                    const struct host_memory_request *request);

enum { NO_SMALL_BLOCK = -1 };

INTERNAL struct node_area small_blocks_area;

/* A small block needs no mapping and no collective call. One rank reserves a part of the node
 * segment for `ranks` ranks of its host, and tells them the number that it gets. Each then attaches
 * it with the same size, which fails for NO_SMALL_BLOCK or too large a size. */
int small_block_reserve(int ranks);
bool small_block_attach(struct host_memory *memory, int block, size_t size);

/* Not collective. */
void host_memory_unmap(struct host_memory *memory);
