/* Programs that load libraries of their own. All their functions are exported. */
#include "support/scenario.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#define OWN_FUNCTION(name)                                                                         \
    __attribute__((visibility("default"))) void name(void);                                        \
    void name(void) {                                                                              \
        abort();                                                                                   \
    }

/* These functions have nothing to do with libdw's, libelf's and libunwind's. */
OWN_FUNCTION(dwfl_report_elf)
OWN_FUNCTION(dwarf_begin_elf)
OWN_FUNCTION(elf_nextscn)
OWN_FUNCTION(_Ux86_64_step) /* NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static void put_out_of_bounds(void) {
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    MPI_Win_fence(0, win);
    if (getenv("LD_PRELOAD"))
        MPI_Put(&one, 1, MPI_LONG, peer, CELLS, 1, MPI_LONG, win); // site: put
    MPI_Win_fence(0, win);
}

SCENARIO(lists_taken_sonames) {
    static const char *const sonames[] = {"libdw.so.1",   "libelf.so.1",   "libunwind.so.8",
                                          "liblzma.so.5", "libbz2.so.1.0", "libz.so.1",
                                          "libgcc_s.so.1"};
    put_out_of_bounds();
    for (size_t i = 0; rank == 0 && i < sizeof sonames / sizeof *sonames; i++)
        printf("rank 0: %s is %s\n", sonames[i],
               dlopen(sonames[i], RTLD_LAZY | RTLD_NOLOAD) ? "taken" : "free");
}

/* The first plug-in makes the window. */
SCENARIO(runs_plugins_in_turn) {
    void (*earlier)(MPI_Win) = NULL;
    for (int i = 0; i < 2; i++) {
        void *plugin = dlopen(i ? "./new.so" : "./old.so", RTLD_NOW);
        CHECK(plugin);
        void (*overrun)(MPI_Win) = (void (*)(MPI_Win))dlsym(plugin, "overrun");
        if (i == 0)
            ((void (*)(MPI_Win *))dlsym(plugin, "make_window"))(&win);
        else
            printf("rank %d has %s address\n", rank, overrun == earlier ? "the same" : "another");
        overrun(win);
        earlier = overrun;
        dlclose(plugin);
    }
}
