#include "checker/arguments/directory.h"

#include "util/hash.h"

#include <stdlib.h>

#define UNLISTED UINT64_MAX

/* A window's heading takes a line of the sheet, as the window's mark takes a region of the
 * process's table. */
struct heading {
    _Atomic uint64_t progress;
    _Atomic uint64_t detaches;
    /* The window's lines are among these, and so may other windows' be. */
    _Atomic uint32_t first_line;
    _Atomic uint32_t end_line;
};

/* `check` tells whose it is. A free one has the next free one in `first`, and is nobody's; nor is
 * one that is read torn. */
struct line {
    uint64_t first;
    uint64_t end;
    uint64_t check;
};

_Static_assert(sizeof(struct heading) == sizeof(struct line), "a heading takes one line");

/* The memory of a directory window. */
struct sheet {
    uint32_t used_lines;
    uint32_t spare_line; /* the first that is free again, plus one */
    struct line lines[MOST_REGIONS];
};

struct directory_address {
    MPI_Aint heading;
    MPI_Aint lines;
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER; /* for writing to any sheet */

static uint64_t check_of(uint64_t heading, const struct line *line) {
    return hash_mix(hash_mix(heading, line->first), line->end) | 1;
}

/* MOST_REGIONS if there is none. */
static uint32_t take_line(struct sheet *sheet) {
    if (!sheet->spare_line)
        return WITHIN_LIMIT(REGIONS, sheet->used_lines + 1) ? sheet->used_lines++ : MOST_REGIONS;
    uint32_t line = sheet->spare_line - 1;
    sheet->spare_line = (uint32_t)sheet->lines[line].first;
    sheet->lines[line].first = 0;
    return line;
}

static void free_line(struct sheet *sheet, struct line *line) {
    *line = (struct line){.first = sheet->spare_line};
    sheet->spare_line = (uint32_t)(line - sheet->lines) + 1;
}

bool directory_open(struct directory *directory, MPI_Comm comm) {
    directory->window = hidden_window_join(comm, sizeof(struct sheet));
    if (!directory->window)
        return false;
    struct sheet *sheet = directory->window->memory;
    int ranks = 0;
    library.Comm_size(comm, &ranks);
    directory->addresses = malloc((size_t)ranks * sizeof *directory->addresses);
    pthread_mutex_lock(&mutex);
    uint32_t line = take_line(sheet);
    pthread_mutex_unlock(&mutex);
    directory->own = line < MOST_REGIONS ? (void *)&sheet->lines[line] : NULL;
    struct directory_address own = {(MPI_Aint)directory->own, (MPI_Aint)sheet->lines};
    bool is_open = !highest_of_all(!directory->addresses || !directory->own, comm) &&
                   library.Allgather(&own, 2, MPI_AINT, directory->addresses, 2, MPI_AINT, comm) ==
                       MPI_SUCCESS;
    if (!is_open)
        directory_close(directory, false);
    return is_open;
}

static void free_lines(struct sheet *sheet, struct heading *heading) {
    pthread_mutex_lock(&mutex);
    /* Downwards, so that they are taken again upwards, as a reader expects new ones. */
    for (uint32_t i = heading->end_line; i-- > heading->first_line;)
        if (sheet->lines[i].check == check_of((uintptr_t)heading, &sheet->lines[i]))
            free_line(sheet, &sheet->lines[i]);
    free_line(sheet, (void *)heading);
    pthread_mutex_unlock(&mutex);
}

void directory_close(struct directory *directory, bool is_left_over) {
    if (directory->own)
        free_lines(directory->window->memory, directory->own);
    if (directory->window && !is_left_over)
        hidden_window_leave(directory->window);
    free(directory->addresses);
    *directory = (struct directory){0};
}

uint32_t directory_add(struct directory *directory, uint64_t first, uint64_t end) {
    struct heading *heading = directory->own;
    if (!heading || heading->progress == UNLISTED)
        return MOST_REGIONS;
    struct sheet *sheet = directory->window->memory;
    struct line added = {.first = first, .end = end};
    added.check = check_of((uintptr_t)heading, &added);
    pthread_mutex_lock(&mutex);
    uint32_t line = take_line(sheet);
    if (line < MOST_REGIONS) {
        sheet->lines[line] = added;
        if (line < heading->first_line || heading->end_line == 0)
            heading->first_line = line;
        if (line >= heading->end_line)
            heading->end_line = line + 1;
    } else {
        heading->progress = UNLISTED;
    }
    pthread_mutex_unlock(&mutex);
    return line;
}

void directory_remove(struct directory *directory, uint32_t line) {
    if (!directory->own || line >= MOST_REGIONS)
        return;
    struct sheet *sheet = directory->window->memory;
    pthread_mutex_lock(&mutex);
    free_line(sheet, &sheet->lines[line]);
    directory->own->detaches++;
    pthread_mutex_unlock(&mutex);
}

void directory_set_progress(struct directory *directory, const struct region *mark) {
    if (!directory->own)
        return;
    uint64_t former = directory->own->progress;
    while (former != UNLISTED && !atomic_compare_exchange_weak(&directory->own->progress, &former,
                                                               mark ? mark->end : UNLISTED))
        continue;
}

static bool get(const struct directory *directory, int target, MPI_Aint address, void *to,
                size_t bytes) {
    MPI_Win win = directory->window->win;
    return library.Get(to, (int)bytes, MPI_BYTE, target, address, (int)bytes, MPI_BYTE, win) ==
               MPI_SUCCESS &&
           library.Win_flush(target, win) == MPI_SUCCESS;
}

static int by_start(const void *a, const void *b) {
    const struct region *regions[] = {a, b};
    return (regions[0]->first > regions[1]->first) - (regions[0]->first < regions[1]->first);
}

static struct region_table *table_of(const struct heading *heading, MPI_Aint address,
                                     const struct line *lines, size_t count, uint64_t window) {
    struct region_table *table = calloc(1, sizeof *table + (count + 1) * sizeof(struct region));
    if (!table)
        return NULL;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (lines[i].check == check_of((uint64_t)address, &lines[i]))
            table->regions[kept++] =
                (struct region){lines[i].first, lines[i].end, .window = window};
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
    const struct directory_address *at = &directory->addresses[target];
    struct heading heading;
    uint64_t progress = 0;
    if ((*line == 0 && !get(directory, target, at->heading, &progress, sizeof progress)) ||
        !get(directory, target, at->heading, &heading, sizeof heading) ||
        heading.end_line > MOST_REGIONS)
        return NULL;
    if (heading.progress == UNLISTED)
        return table_of(&heading, at->heading, NULL, 0, window);
    heading.progress = progress;
    uint32_t first = heading.first_line > *line ? heading.first_line : *line;
    size_t count = heading.end_line > first ? heading.end_line - first : 0;
    struct line *lines = malloc((count + 1) * sizeof *lines);
    bool is_read = lines && (count == 0 ||
                             get(directory, target, at->lines + (MPI_Aint)(first * sizeof *lines),
                                 lines, count * sizeof *lines));
    struct region_table *table =
        is_read ? table_of(&heading, at->heading, lines, count, window) : NULL;
    if (count > 0)
        *line = heading.end_line;
    free(lines);
    return table;
}
