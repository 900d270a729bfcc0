#include "peers/directory.h"

#include <stdlib.h>
#include <sys/mman.h>

/* Each takes two of the 2,048 contexts that MPICH has for the program's communicators too. */
enum { MOST_DIRECTORIES = 256 };

#define UNLISTED UINT64_MAX

struct heading {
    _Atomic uint64_t progress;
    _Atomic uint64_t detaches;
    _Atomic uint64_t lines;
};

/* A free one has the next free one in `first`, and a wrong `check`; so may one that is read torn.
 */
struct line {
    uint64_t first;
    uint64_t end;
    uint64_t check;
};

struct sheet {
    struct heading heading;
    struct line lines[MOST_REGIONS];
};

static _Atomic int open_directories;

static bool fails_anywhere(int error, MPI_Comm comm) {
    return highest_of_all(error != MPI_SUCCESS, comm);
}

static bool expose_sheet(struct directory *directory, MPI_Comm comm) {
    MPI_Aint own = (MPI_Aint)directory->own;
    if (fails_anywhere(library.Win_create_dynamic(MPI_INFO_NULL, comm, &directory->win), comm))
        return false;
    library.Win_set_errhandler(directory->win, MPI_ERRORS_RETURN);
    if (fails_anywhere(library.Win_attach(directory->win, directory->own, sizeof(struct sheet)),
                       comm)) {
        library.Win_free(&directory->win);
        return false;
    }
    library.Allgather(&own, 1, MPI_AINT, directory->sheets, 1, MPI_AINT, comm);
    library.Win_lock_all(MPI_MODE_NOCHECK, directory->win);
    return true;
}

static void release(struct directory *directory, bool is_exposed) {
    if (directory->own && !is_exposed)
        munmap(directory->own, sizeof *directory->own);
    free(directory->sheets);
    directory->sheets = NULL;
    directory->own = NULL;
}

bool directory_open(struct directory *directory, MPI_Comm comm) {
    int ranks = 0;
    library.Comm_size(comm, &ranks);
    directory->sheets = malloc((size_t)ranks * sizeof(MPI_Aint));
    void *memory = mmap(NULL, sizeof(struct sheet), PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    directory->own = memory == MAP_FAILED ? NULL : memory;
    bool has_room = directory->sheets && directory->own && open_directories < MOST_DIRECTORIES;
    bool is_open = !highest_of_all(!has_room, comm) &&
                   library.Comm_split(comm, 0, 0, &directory->comm) == MPI_SUCCESS;
    if (is_open) {
        library.Comm_set_errhandler(directory->comm, MPI_ERRORS_RETURN);
        is_open = expose_sheet(directory, directory->comm);
        if (!is_open)
            library.Comm_free(&directory->comm);
    }
    open_directories += is_open;
    if (!is_open)
        release(directory, false);
    return is_open;
}

void directory_close(struct directory *directory, bool only_unlocks) {
    if (!directory->own)
        return;
    library.Win_unlock_all(directory->win);
    if (!only_unlocks) {
        library.Win_free(&directory->win);
        library.Comm_free(&directory->comm);
    }
    open_directories--;
    release(directory, only_unlocks);
}

static uint64_t check_of(uint64_t first, uint64_t end) {
    return hash_mix(first, end) | 1;
}

/* With no line left, the process's own table has no room either, and the window goes unlisted. */
uint32_t directory_add(struct directory *directory, uint64_t first, uint64_t end) {
    struct sheet *sheet = directory->own;
    if (!sheet)
        return 0;
    pthread_mutex_lock(&directory->mutex);
    uint32_t line = (uint32_t)sheet->heading.lines;
    if (directory->spare_line) {
        line = directory->spare_line - 1;
        directory->spare_line = (uint32_t)sheet->lines[line].first;
    }
    if (line < MOST_REGIONS) {
        sheet->lines[line] = (struct line){first, end, check_of(first, end)};
        sheet->heading.lines += line == sheet->heading.lines;
    }
    pthread_mutex_unlock(&directory->mutex);
    return line;
}

void directory_remove(struct directory *directory, uint32_t line) {
    if (!directory->own || line >= MOST_REGIONS)
        return;
    pthread_mutex_lock(&directory->mutex);
    directory->own->lines[line] = (struct line){.first = directory->spare_line};
    directory->spare_line = line + 1;
    directory->own->heading.detaches++;
    pthread_mutex_unlock(&directory->mutex);
}

void directory_set_progress(struct directory *directory, const struct region *mark) {
    if (directory->own)
        directory->own->heading.progress = mark ? mark->end : UNLISTED;
}

static bool get(const struct directory *directory, int target, size_t offset, void *to,
                size_t bytes) {
    return library.Get(to, (int)bytes, MPI_BYTE, target,
                       directory->sheets[target] + (MPI_Aint)offset, (int)bytes, MPI_BYTE,
                       directory->win) == MPI_SUCCESS &&
           library.Win_flush(target, directory->win) == MPI_SUCCESS;
}

static int by_start(const void *a, const void *b) {
    const struct region *regions[] = {a, b};
    return (regions[0]->first > regions[1]->first) - (regions[0]->first < regions[1]->first);
}

static struct region_table *table_of(const struct heading *heading, const struct line *lines,
                                     size_t count, uint64_t window) {
    struct region_table *table = calloc(1, sizeof *table + (count + 1) * sizeof(struct region));
    if (!table)
        return NULL;
    size_t kept = 0;
    for (const struct line *line = lines; line < lines + count; line++)
        if (line->check == check_of(line->first, line->end))
            table->regions[kept++] = (struct region){line->first, line->end, .window = window};
    qsort(table->regions, kept, sizeof(struct region), by_start);
    if (heading->progress != UNLISTED)
        table->regions[kept++] =
            (struct region){PROGRESS_MARK, heading->progress, .window = window};
    table->count = kept;
    table->detaches = heading->detaches;
    return table;
}

/* The progress comes by itself, so that the rest is at least as new. */
struct region_table *directory_fetch(const struct directory *directory, int target, uint64_t window,
                                     uint32_t *line) {
    struct heading heading;
    uint64_t progress = 0;
    if ((*line == 0 && !get(directory, target, 0, &progress, sizeof progress)) ||
        !get(directory, target, 0, &heading, sizeof heading) || heading.lines > MOST_REGIONS)
        return NULL;
    if (heading.progress != UNLISTED)
        heading.progress = progress;
    size_t count = heading.lines > *line ? heading.lines - *line : 0;
    struct line *lines = malloc((count + 1) * sizeof *lines);
    bool is_read =
        lines &&
        (count == 0 || get(directory, target, offsetof(struct sheet, lines) + *line * sizeof *lines,
                           lines, count * sizeof *lines));
    struct region_table *table = is_read ? table_of(&heading, lines, count, window) : NULL;
    *line += (uint32_t)count;
    free(lines);
    return table;
}
