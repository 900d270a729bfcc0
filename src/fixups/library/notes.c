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

_Atomic bool noted_workarounds[WORKAROUNDS];

void report_workaround(enum workaround workaround, struct callsite call) {
    if (atomic_exchange(&noted_workarounds[workaround], true))
        return;
    report_finding(
        &(struct raw_finding){.rule = RULE_LIBRARY_WORKAROUND, .repaired = true, .call = call},
        "%s %s", library_name(), faults[workaround]);
}
