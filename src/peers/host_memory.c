#include "peers/host_memory.h"

#include "base/arithmetic.h"
#include "base/clock.h"
#include "base/hash.h"
#include "base/pages.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/sysinfo.h>
#include <unistd.h>

/* In the order in which they are tried. Only the last takes room from the program's /dev/shm. */
enum backing {
    BACKING_MEMFD,    /* needs the first rank's /proc entry, and obeys the limit on file size */
    BACKING_SYSTEM_V, /* needs one IPC namespace, and one of the host's few thousand ids */
    BACKING_NAMED_FILE,
    BACKINGS
};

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

static bool fits_in_file_system(int fd, size_t size) {
    struct statvfs space;
    return fstatvfs(fd, &space) != 0 || space.f_blocks == 0 ||
           size / space.f_frsize <= space.f_bavail;
}

/* Growing a file past the limit raises SIGXFSZ, which ends the process. */
static bool fits_file_size_limit(size_t size) {
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) != 0 || size <= limit.rlim_cur;
}

static int create_file(bool named, const struct host_memory_request *request, struct offer *offer) {
    if (!fits_file_size_limit(request->size)) {
        offer->error = EFBIG;
        return -1;
    }
    snprintf(offer->path, sizeof offer->path, HOST_MEMORY_FOLDER "/rmaguard-XXXXXX");
    int fd = named ? mkostemp(offer->path, O_CLOEXEC) : memfd_create("rmaguard", MFD_CLOEXEC);
    if (!named)
        snprintf(offer->path, sizeof offer->path, "/proc/%d/fd/%d", getpid(), fd);
    struct stat status = {0};
    if (fd >= 0 && !fits_in_file_system(fd, request->size - request->spare))
        offer->error = ENOSPC;
    else if (fd < 0 || ftruncate(fd, (off_t)request->size) != 0 || fstat(fd, &status) != 0)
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

/* In pieces, because a signal makes the kernel give back all of an unfinished one. */
static int reserve(int fd, size_t start, size_t size) {
    const size_t piece = (size_t)1 << 20;
    for (size_t done = 0; done < size;) {
        size_t length = size - done < piece ? size - done : piece;
        if (fallocate(fd, 0, (off_t)(start + done), (off_t)length) == 0)
            done += length;
        else if (errno != EINTR)
            return errno == EOPNOTSUPP ? 0 : errno;
    }
    return 0;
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

static int map_file(char *base, bool named, MPI_Comm host, bool is_first,
                    const struct host_memory_request *request) {
    struct offer offer = {0};
    int fd = is_first ? create_file(named, request, &offer) : -1;
    int error = library.Bcast(&offer, sizeof offer, MPI_BYTE, 0, host) ? EIO : offer.error;
    if (!is_first && !error && (fd = open_file(&offer)) < 0)
        error = errno;
    error = highest_of_all(error, host);
    if (named && is_first && fd >= 0)
        unlink(offer.path);
    if (!error)
        error = mmap(base, request->size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, fd, 0) ==
                        MAP_FAILED
                    ? errno
                    : reserve(fd, request->own_start, request->own_size);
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

static int map_segment(char *base, MPI_Comm host, bool is_first,
                       const struct host_memory_request *request) {
    uint64_t *first_word = (void *)base;
    struct offer offer = {0};
    if (is_first)
        offer.error = create_segment(first_word, request->size, &offer);
    int error = library.Bcast(&offer, sizeof offer, MPI_BYTE, 0, host) ? EIO : offer.error;
    if (!is_first && !error)
        error = attach_segment(first_word, request->size, &offer);
    error = highest_of_all(error, host);
    if (error)
        return error;
    if (is_first)
        *first_word = 0;
    return !request->own_size || pages_reserve(base + request->own_start, request->own_size)
               ? 0
               : ENOMEM;
}

int host_memory_map(struct host_memory *memory, MPI_Comm host,
                    const struct host_memory_request *request) {
    int saved_errno = errno;
    int rank = 0;
    library.Comm_rank(host, &rank);
    *memory = (struct host_memory){0};
    if (fits_in_memory(request->size - request->spare))
        *memory =
            (struct host_memory){find_addresses(request->size, request->alignment), request->size};
    int error = highest_of_all(memory->base ? 0 : ENOMEM, host);
    for (enum backing backing = error ? BACKINGS : 0; backing < BACKINGS; backing++) {
        error = backing == BACKING_SYSTEM_V ? map_segment(memory->base, host, rank == 0, request)
                                            : map_file(memory->base, backing == BACKING_NAMED_FILE,
                                                       host, rank == 0, request);
        error = highest_of_all(error, host);
        if (!error)
            break;
    }
    if (error)
        host_memory_unmap(memory);
    else if (request->spare) /* Dumping core would give every untouched page memory. */
        madvise(memory->base, memory->size, MADV_DONTDUMP);
    errno = saved_errno;
    return error;
}

void host_memory_unmap(struct host_memory *memory) {
    if (memory->base)
        munmap(memory->base, memory->size);
    *memory = (struct host_memory){0};
}
