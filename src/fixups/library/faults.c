#include "fixups/library/faults.h"

#include "mpi/job.h"
#include "transport/host.h"

#include <stdlib.h>
#include <string.h>

/* The largest page in use, and so the most that a library has reason to round to. */
enum { WIDEST_ALIGNMENT = 1 << 16 };

struct library_faults library_faults;

/* UCX registers memory from a rounded address, and MPICH 4.0 takes that for the window's base. */
static int measure_rounding(void) {
    char *block = aligned_alloc(WIDEST_ALIGNMENT, WIDEST_ALIGNMENT);
    if (!block)
        return 0;
    char *given = block + WIDEST_ALIGNMENT - 1;
    char *taken = given;
    int found = 0;
    MPI_Win win = MPI_WIN_NULL;
    if (library.Win_create(given, 1, 1, MPI_INFO_NULL, job.self, &win) == MPI_SUCCESS) {
        library.Win_get_attr(win, MPI_WIN_BASE, &taken, &found);
        library.Win_free(&win);
    }
    int rounding = taken >= block && taken < given ? (int)(given - taken) + 1 : 0;
    free(block);
    return rounding;
}

static bool begins_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

/* The fault of strided gets shows only with a second rank, so the version must tell. */
static bool has_mended_gets(void) {
    return library_is("MPICH ") && strtol(library_name() + strlen("MPICH "), NULL, 10) >= 5;
}

void library_faults_find(void) {
    if (job.everyone == MPI_COMM_NULL || !(job.common_fixups & (FIXUP_LIBRARY | FIXUP_SHARED)))
        return;
    bool has_ucx = library_has_device("ucx");
    if (has_ucx)
        library_faults.base_alignment = highest_of_all(measure_rounding(), job.everyone);
    if (!(job.common_fixups & FIXUP_LIBRARY))
        return;
    library_faults.miscounts_posts = !library_is_open_mpi() && !library_has_device("ch3");
    library_faults.ends_gets_early = has_ucx && !has_mended_gets();
}

/* Since version 5 the rdma component also serves TCP, where it needs its target's progress. */
static bool rdma_may_be_emulated(void) {
    return !host.is_whole_job && !library_is("Open MPI 4.");
}

/* Open MPI names a window after the component that serves it. */
bool window_stalls_pollers(MPI_Win win) {
    if (!(job.options.fixups & FIXUP_LIBRARY))
        return false;
    if (!library_is_open_mpi())
        return true;
    char name[MPI_MAX_OBJECT_NAME] = "";
    int length = 0;
    library.Win_get_name(win, name, &length);
    return begins_with(name, "pt2pt") || (begins_with(name, "rdma") && rdma_may_be_emulated());
}
