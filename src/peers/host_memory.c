#include "peers/host_memory.h"

#include "base/arithmetic.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* How the first rank tells the others where the file is. */
struct offer {
    int error;
    dev_t device;
    ino_t inode;
    char path[64];
};

/* Reserving would find out too, but only after filling the folder for everyone else. */
static bool has_room(int fd, size_t size) {
    struct statvfs space;
    return fstatvfs(fd, &space) != 0 || space.f_blocks == 0 ||
           size / space.f_frsize <= space.f_bavail;
}

static int create(bool named, const struct host_memory_request *request, struct offer *offer) {
    snprintf(offer->path, sizeof offer->path, HOST_MEMORY_FOLDER "/rmaguard-XXXXXX");
    int fd = named ? mkostemp(offer->path, O_CLOEXEC)
                   : open(HOST_MEMORY_FOLDER, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    if (!named)
        snprintf(offer->path, sizeof offer->path, "/proc/%d/fd/%d", getpid(), fd);
    struct stat status = {0};
    if (fd >= 0 && !has_room(fd, request->size - request->spare))
        offer->error = ENOSPC;
    else if (fd < 0 || ftruncate(fd, (off_t)request->size) != 0 || fstat(fd, &status) != 0)
        offer->error = errno;
    offer->device = status.st_dev;
    offer->inode = status.st_ino;
    return fd;
}

/* In another process namespace the path leads to some other file, which must not be opened. */
static int accept_offer(const struct offer *offer) {
    struct stat status;
    if (stat(offer->path, &status) != 0)
        return -1;
    errno = ENOENT;
    bool is_ours = status.st_dev == offer->device && status.st_ino == offer->inode;
    return is_ours ? open(offer->path, O_RDWR | O_CLOEXEC) : -1;
}

static int open_everywhere(MPI_Comm host, bool named, const struct host_memory_request *request,
                           int *fd) {
    int rank = 0;
    library.Comm_rank(host, &rank);
    struct offer offer = {0};
    *fd = rank == 0 ? create(named, request, &offer) : -1;
    library.Bcast(&offer, sizeof offer, MPI_BYTE, 0, host);
    int error = offer.error;
    if (rank != 0 && !error) {
        *fd = accept_offer(&offer);
        error = *fd < 0 ? errno : 0;
    }
    error = highest_of_all(error, host);
    if (named && rank == 0 && *fd >= 0)
        unlink(offer.path);
    if (error && *fd >= 0)
        close(*fd);
    return error;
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

/* Each process aligns its own mapping, by trimming a larger one. */
static void *map_aligned(int fd, size_t size, size_t alignment) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    size_t slack = alignment > page ? alignment - page : 0;
    size = round_up(size, page);
    char *room = mmap(NULL, size + slack, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED)
        return room;
    size_t before = round_up((uintptr_t)room, slack + page) - (uintptr_t)room;
    void *base = mmap(room + before, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, fd, 0);
    if (base == MAP_FAILED)
        munmap(room, size + slack);
    if (base != MAP_FAILED && before > 0)
        munmap(room, before);
    if (base != MAP_FAILED && before < slack)
        munmap(room + before + size, slack - before);
    return base;
}

int host_memory_map(struct host_memory *memory, MPI_Comm host,
                    const struct host_memory_request *request) {
    size_t size = request->size;
    *memory = (struct host_memory){0};
    int fd = -1;
    int error = open_everywhere(host, false, request, &fd);
    /* Ranks in separate containers cannot see each other's /proc, and need a name for a moment. */
    if (error && error != ENOSPC)
        error = open_everywhere(host, true, request, &fd);
    if (error)
        return error;
    void *base = map_aligned(fd, size, request->alignment);
    error = base == MAP_FAILED ? errno : reserve(fd, request->own_start, request->own_size);
    close(fd);
    if (base != MAP_FAILED)
        *memory = (struct host_memory){base, size};
    error = highest_of_all(error, host);
    if (error)
        host_memory_unmap(memory);
    return error;
}

void host_memory_unmap(struct host_memory *memory) {
    if (memory->base)
        munmap(memory->base, memory->size);
    *memory = (struct host_memory){0};
}
