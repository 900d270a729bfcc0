#include "peers/directory.h"

#include <sched.h>
#include <stdlib.h>

/* Each takes one of the 2,048 contexts that MPICH has for the program's communicators too. */
enum { MOST_DIRECTORIES = 256 };

static _Atomic int open_directories;

static bool fails_anywhere(int error, MPI_Comm comm) {
    return highest_of_all(error != MPI_SUCCESS, comm);
}

static bool expose_table(struct directory *directory, MPI_Comm comm) {
    MPI_Aint own = (MPI_Aint)own_regions;
    if (fails_anywhere(library.Win_create_dynamic(MPI_INFO_NULL, comm, &directory->win), comm))
        return false;
    library.Win_set_errhandler(directory->win, MPI_ERRORS_RETURN);
    if (fails_anywhere(library.Win_attach(directory->win, own_regions, REGION_TABLE_BYTES), comm)) {
        library.Win_free(&directory->win);
        return false;
    }
    library.Allgather(&own, 1, MPI_AINT, directory->tables, 1, MPI_AINT, comm);
    library.Win_lock_all(MPI_MODE_NOCHECK, directory->win);
    return true;
}

bool directory_open(struct directory *directory, MPI_Comm comm) {
    int ranks = 0;
    MPI_Comm own_comm = MPI_COMM_NULL;
    library.Comm_size(comm, &ranks);
    directory->tables = malloc((size_t)ranks * sizeof(MPI_Aint));
    bool is_open =
        !highest_of_all(!directory->tables || open_directories >= MOST_DIRECTORIES, comm) &&
        library.Comm_split(comm, 0, 0, &own_comm) == MPI_SUCCESS;
    if (is_open) {
        library.Comm_set_errhandler(own_comm, MPI_ERRORS_RETURN);
        is_open = expose_table(directory, own_comm);
        library.Comm_free(&own_comm);
    }
    open_directories += is_open;
    if (!is_open) {
        free(directory->tables);
        directory->tables = NULL;
    }
    return is_open;
}

void directory_close(struct directory *directory, bool only_unlocks) {
    if (!directory->tables)
        return;
    library.Win_unlock_all(directory->win);
    if (!only_unlocks)
        library.Win_free(&directory->win);
    open_directories--;
    free(directory->tables);
    directory->tables = NULL;
}

static bool get(const struct directory *directory, int target, void *to, size_t bytes) {
    return library.Get(to, (int)bytes, MPI_BYTE, target, directory->tables[target], (int)bytes,
                       MPI_BYTE, directory->win) == MPI_SUCCESS &&
           library.Win_flush(target, directory->win) == MPI_SUCCESS;
}

/* One get is not atomic, so the edition is read before it and after. */
struct region_table *directory_fetch(const struct directory *directory, int target,
                                     uint64_t window) {
    for (;; sched_yield()) {
        struct region_table before;
        struct region_table after;
        if (!get(directory, target, &before, sizeof before))
            return NULL;
        size_t bytes = sizeof before + before.count * sizeof(struct region);
        struct region_table *whole = before.count <= MOST_REGIONS ? malloc(bytes) : NULL;
        bool is_read = whole && get(directory, target, whole, bytes) &&
                       get(directory, target, &after, sizeof after);
        bool is_stable = is_read && before.edition % 2 == 0 && before.edition == after.edition &&
                         whole->count == before.count;
        struct region_table *copy = is_stable ? regions_copy(whole, window) : NULL;
        free(whole);
        if (is_stable || !is_read)
            return copy;
    }
}
