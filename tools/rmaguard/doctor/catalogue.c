#include "catalogue.h"

#include "allocate.h"
#include "os/stderr.h"

#include <stdlib.h>
#include <string.h>

#define REPORT_IT "use another release or MPI, and send this report to the library's makers"
#define RUN_GUARDED "run the program under rmaguard, whose "

const struct probe_spec probe_specs[PROBE_COUNT] = {
    {"startup", ALONE,
     "see that this library is the launcher's own (--mpi), and that the launcher's flags suit it"},
    {"messages", 0, REPORT_IT},
    {"shared-order", 0,
     RUN_GUARDED "shared fixup serves shared windows itself; or put "
                 "atomic_thread_fence(memory_order_seq_cst) beside each MPI_Win_sync"},
    {"rma-order", 0,
     "announce data with MPI_Win_fence or a message after MPI_Win_unlock; or " REPORT_IT},
    {"unaligned-base", 0,
     RUN_GUARDED "library fixup repairs this; or create each window at a multiple of 64 bytes, "
                 "and add the difference to its displacements"},
    {"odd-sizes", 0,
     RUN_GUARDED "library fixup repairs this; or round each size for MPI_Win_allocate up to a "
                 "multiple of 64 bytes"},
    {"atomicity", 0, "update shared values under MPI_LOCK_EXCLUSIVE; or " REPORT_IT},
    {"compare-and-swap", 0,
     "replace MPI_Compare_and_swap with a get and a put under MPI_LOCK_EXCLUSIVE; or " REPORT_IT},
    {"pscw-groups", 0,
     RUN_GUARDED "library fixup matches MPICH's posts by sender; or put a barrier between epochs "
                 "with different groups"},
    {"progress", 0, "turn the library's asynchronous progress on; or " REPORT_IT},
    {"polling", NOT_PROMISED,
     RUN_GUARDED "library fixup makes that progress; or call MPI_Iprobe in each polling loop"},
    {"threads", ALONE, "let one thread at a time make one-sided calls; or " REPORT_IT},
    {"shared-across-hosts", NOT_PROMISED | ALONE | ERRONEOUS,
     RUN_GUARDED "shared fixup serves such windows; or split the communicator with "
                 "MPI_COMM_TYPE_SHARED first"},
    {"finalize", 0,
     "close all files before MPI_Finalize, and give jobs a time limit; or " REPORT_IT},
};

static bool choose(const char *name, bool chosen[PROBE_COUNT]) {
    char *names = NULL;
    for (int i = 0; i < PROBE_COUNT; i++) {
        if (strcasecmp(name, probe_specs[i].name) == 0) {
            free(names);
            return chosen[i] = true;
        }
        append(&names, "%s%s", i ? ", " : "", probe_specs[i].name);
    }
    say("bad value '%s' for --probes: use any of %s, separated by commas; or all", name, names);
    free(names);
    return false;
}

bool catalogue_choose(const char *list, bool chosen[PROBE_COUNT]) {
    bool wants_all = !list || strcasecmp(list, "all") == 0;
    for (int i = 0; i < PROBE_COUNT; i++)
        chosen[i] = wants_all || i == PROBE_STARTUP || i == PROBE_FINALIZE;
    if (wants_all)
        return true;
    char *copy = copy_of(list);
    bool understood = true;
    for (char *rest = copy; rest && understood;)
        understood = choose(strsep(&rest, ","), chosen);
    free(copy);
    return understood;
}
