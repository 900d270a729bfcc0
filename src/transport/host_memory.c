#include "transport/host_memory.h"

#include "os/clock.h"
#include "os/pages.h"
#include "transport/host.h"
#include "util/arithmetic.h"
#include "util/hash.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <sys/sysinfo.h>
#include <unistd.h>

/* How the first rank tells the others where the memory is. */
struct offer {
    int error;
    dev_t device;
    ino_t inode;
    char path[64];
    int segment;
    time_t segment_time;
    uint64_t nonce; /* in a segment's first word, until all ranks have it */
};

/* Reserving would find out too, but only after taking everything from everyone else. */
static bool fits_in_memory(size_t size) {
    struct sysinfo memory;
    return sysinfo(&memory) != 0 || size / memory.mem_unit <= memory.totalram + memory.totalswap;
}

static int create_file(size_t size, struct offer *offer) {
    /* Growing a file past the limit raises SIGXFSZ, which ends the process. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && size > limit.rlim_cur) {
        offer->error = EFBIG;
        return -1;
    }
    int fd = memfd_create("rmaguard", MFD_CLOEXEC);
    snprintf(offer->path, sizeof offer->path, "/proc/%d/fd/%d", getpid(), fd);
    struct stat status = {0};
    if (fd < 0 || ftruncate(fd, (off_t)size) != 0 || fstat(fd, &status) != 0)
        offer->error = errno;
    offer->device = status.st_dev;
    offer->inode = status.st_ino;
    return fd;
}

/* In another process namespace the path leads to some other file, which must not be opened. */
static int open_file(const struct offer *offer) {
    struct stat status;
    if (stat(offer->path, &status) != 0)
        return -1;
    errno = ENOENT;
    bool is_ours = status.st_dev == offer->device && status.st_ino == offer->inode;
    return is_ours ? open(offer->path, O_RDWR | O_CLOEXEC) : -1;
}

/* Inaccessible address space, aligned by trimming a larger range. NULL if there is none. */
static char *find_addresses(size_t size, size_t alignment) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    size_t slack = alignment > page ? alignment - page : 0;
    size = round_up(size, page);
    char *room = mmap(NULL, size + slack, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED)
        return NULL;
    size_t before = round_up((uintptr_t)room, slack + page) - (uintptr_t)room;
    if (before > 0)
        munmap(room, before);
    if (before < slack)
        munmap(room + before + size, slack - before);
    return room + before;
}

/* Needs the first rank's entry in /proc, and obeys the limit on file size. */
static int map_file(char *base, size_t size, MPI_Comm comm, bool is_first) {
    struct offer offer = {0};
    int fd = is_first ? create_file(size, &offer) : -1;
    int error = library.Bcast(&offer, sizeof offer, MPI_BYTE, 0, comm) ? EIO : offer.error;
    if (!is_first && !error && (fd = open_file(&offer)) < 0)
        error = errno;
    if (!error &&
        mmap(base, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, fd, 0) == MAP_FAILED)
        error = errno;
    error = highest_of_all(error, comm);
    if (fd >= 0)
        close(fd);
    return error;
}

/* The segment is removed at once, so that a killed job leaves none. Linux lets others attach it
 * for as long as one process has it. */
static int create_segment(uint64_t *base, size_t size, struct offer *offer) {
    offer->segment = shmget(IPC_PRIVATE, size, IPC_CREAT | SHM_NORESERVE | 0600);
    if (offer->segment < 0)
        return errno;
    struct shmid_ds status = {0};
    int error = shmat(offer->segment, base, SHM_REMAP) == base ? 0 : errno;
    shmctl(offer->segment, IPC_STAT, &status);
    shmctl(offer->segment, IPC_RMID, NULL);
    offer->segment_time = status.shm_ctime;
    if (!error)
        *base = offer->nonce = hash_mix(now_ns(), (uintptr_t)base);
    return error;
}

/* In another IPC namespace the id may be that of some other segment. */
static int attach_segment(uint64_t *base, size_t size, const struct offer *offer) {
    struct shmid_ds status;
    if (shmctl(offer->segment, IPC_STAT, &status) != 0)
        return errno;
    if (status.shm_segsz != size || status.shm_ctime != offer->segment_time)
        return ENOENT;
    if (shmat(offer->segment, base, SHM_REMAP) != base)
        return errno;
    return *base == offer->nonce ? 0 : ENOENT;
}

/* Needs one IPC namespace, and one of the host's few thousand ids. */
static int map_segment(char *base, size_t size, MPI_Comm comm, bool is_first) {
    uint64_t *first_word = (void *)base;
    struct offer offer = {0};
    if (is_first)
        offer.error = create_segment(first_word, size, &offer);
    int error = library.Bcast(&offer, sizeof offer, MPI_BYTE, 0, comm) ? EIO : offer.error;
    if (!is_first && !error)
        error = attach_segment(first_word, size, &offer);
    error = highest_of_all(error, comm);
    if (!error && is_first)
        *first_word = 0;
    return error;
}

int host_memory_map(struct host_memory *memory, MPI_Comm comm,
                    const struct host_memory_request *request) {
    int saved_errno = errno;
    int rank = 0;
    library.Comm_rank(comm, &rank);
    *memory = (struct host_memory){0};
    if (fits_in_memory(request->size - request->spare))
        *memory = (struct host_memory){find_addresses(request->size, request->alignment),
                                       .size = request->size};
    int error = highest_of_all(memory->base ? 0 : ENOMEM, comm);
    if (!error && map_file(memory->base, request->size, comm, rank == 0) != 0)
        error = map_segment(memory->base, request->size, comm, rank == 0);
    bool lacks_pages = !error && request->own_size &&
                       !pages_reserve(memory->base + request->own_start, request->own_size);
    if (!error)
        error = highest_of_all(lacks_pages ? ENOMEM : 0, comm);
    if (error)
        host_memory_unmap(memory);
    else if (request->spare) /* Dumping core would give every untouched page memory. */
        madvise(memory->base, memory->size, MADV_DONTDUMP);
    errno = saved_errno;
    return error;
}

enum { BLOCKS_PER_RANK = 16, SMALL_BLOCK_SIZE = 64 << 10 };

struct node_area small_blocks_area = {.rank_size = BLOCKS_PER_RANK * sizeof(_Atomic int),
                                      .sparse_size = (size_t)BLOCKS_PER_RANK * SMALL_BLOCK_SIZE};

static _Atomic int *users_of(int block) {
    return (_Atomic int *)node_area_of_rank(&small_blocks_area, block / BLOCKS_PER_RANK) +
           block % BLOCKS_PER_RANK;
}

static char *memory_of(int block) {
    return (char *)node_area_sparse(&small_blocks_area, block / BLOCKS_PER_RANK) +
           (size_t)(block % BLOCKS_PER_RANK) * SMALL_BLOCK_SIZE;
}

/* The count is one more than the ranks that use the block, so the last of them can clear it before
 * it is free. */
int small_block_reserve(int ranks) {
    static bool has_pages[BLOCKS_PER_RANK]; /* each under its block's count */
    for (int block = host.own_node_rank * BLOCKS_PER_RANK;
         block < (host.own_node_rank + 1) * BLOCKS_PER_RANK; block++) {
        _Atomic int *users = users_of(block);
        if (!atomic_compare_exchange_strong(users, &(int){0}, ranks + 1))
            continue;
        bool *is_backed = &has_pages[block % BLOCKS_PER_RANK];
        if (*is_backed || (*is_backed = pages_reserve(memory_of(block), SMALL_BLOCK_SIZE)))
            return block;
        *users = 0;
        break;
    }
    return NO_SMALL_BLOCK;
}

bool small_block_attach(struct host_memory *memory, int block, size_t size) {
    if (block == NO_SMALL_BLOCK)
        return false;
    *memory = (struct host_memory){memory_of(block), size <= SMALL_BLOCK_SIZE ? size : 0,
                                   users_of(block)};
    if (size > SMALL_BLOCK_SIZE)
        host_memory_unmap(memory);
    return memory->base;
}

void host_memory_unmap(struct host_memory *memory) {
    if (memory->users && --*memory->users == 1) {
        memset(memory->base, 0, memory->size);
        *memory->users = 0;
    } else if (!memory->users && memory->base) {
        munmap(memory->base, memory->size);
    }
    *memory = (struct host_memory){0};
}
