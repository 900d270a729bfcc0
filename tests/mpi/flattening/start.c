#include "flattening/start.h"

#include "mpi/job.h"
#include "state/types/predefined.h"

#include <dlfcn.h>
#include <stdio.h>

static any_function find(const char *name) {
    return (any_function)dlsym(RTLD_DEFAULT, name);
}

bool start_analysis(void) {
    static struct loader loader = {.find = find};
    for (enum call call = 0; call < CALL_COUNT; call++) {
        char name[64];
        snprintf(name, sizeof name, "P%s", call_name(call));
        loader.library[call] = find(name);
    }
    if (!library_bind(&loader))
        return false;
    job.self = MPI_COMM_SELF;
    library.Comm_set_errhandler(job.self, MPI_ERRORS_RETURN);
    predefined_learn();
    return true;
}
