/* A program that is built for several libraries asks which calls this one has. */
#include "support/scenario.h"

#include <dlfcn.h>

extern __attribute__((weak)) int MPI_Win_toint(MPI_Win window);
#pragma weak MPI_Win_sync

SCENARIO(only_the_librarys_calls_are_there) {
    Dl_info library;
    CHECK(dladdr(dlsym(RTLD_DEFAULT, "PMPI_Group_translate_ranks"), &library));
    void *handle = dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    void *volatile newest = (void *)MPI_Win_toint;
    void *volatile oldest = (void *)MPI_Win_sync;
    CHECK(handle && !newest == !dlsym(handle, "MPI_Win_toint") && oldest);
    dlclose(handle);
}
