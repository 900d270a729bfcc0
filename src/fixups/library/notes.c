#include "fixups/library/notes.h"

#include "mpi/library.h"
#include "report/raw_finding.h"

static const char *const faults[WORKAROUNDS] = {
    [WORKAROUND_BASE] =
        "misplaces the data of a window whose base is not aligned; rmaguard gives it aligned ones",
    [WORKAROUND_POLLING] =
        "may serve no other rank while this one polls its own window; rmaguard keeps it going",
    [WORKAROUND_POSTS] = "counts posts without regard to their sender, so changing groups can "
                         "hang; rmaguard matches them itself",
    [WORKAROUND_GETS] = "ends the request of a get before its data has come, if a datatype has "
                        "holes; rmaguard fetches with MPI_NO_OP instead",
};

static _Atomic bool is_noted[WORKAROUNDS];

bool workaround_is_noted(enum workaround workaround) {
    return load_relaxed(is_noted[workaround]);
}

void note_workaround(enum workaround workaround, struct callsite call) {
    if (LIKELY(workaround_is_noted(workaround)) || atomic_exchange(&is_noted[workaround], true))
        return;
    char name[96];
    library_describe(name, sizeof name);
    report_finding(
        &(struct raw_finding){.rule = RULE_LIBRARY_WORKAROUND, .repaired = true, .call = call},
        "%s %s", name, faults[workaround]);
}
