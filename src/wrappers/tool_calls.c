#include "wrappers/tool_calls.h"

#include "checker/races/races.h"
#include "mpi/job.h"
#include "state/requests.h"
#include "state/window_implementation.h"

static bool is_of_window(enum call call) {
    return call <= CALL_Win_fromint;
}

/* Their handles may be given out again, so our records must follow whoever makes and frees them. */
static bool is_of_type_or_group(enum call call) {
    return (call >= CALL_Type_contiguous && call <= CALL_File_get_view) || call == CALL_Group_free;
}

static bool is_communication(enum call_category category) {
    return category == CATEGORY_MESSAGE || category == CATEGORY_MATCHED_RECEIVE ||
           category == CATEGORY_START || category == CATEGORY_COLLECTIVE;
}

/* A tool's own messages are not followed, yet they may order what it does on the program's windows.
 * A tool that does only one of the two, as a profiler does, hides no race. */
static void note_own_call(bool uses_window) {
    static _Atomic bool has_made[2];
    store_relaxed(has_made[uses_window], true);
    if (load_relaxed(has_made[!uses_window]))
        races_assume_order();
}

/* The tool's own windows are left to the library. */
bool wants_call_of_tool(enum call outer, enum call call, const word *arguments) {
    const struct call_info *info = &call_table[call];
    if (is_of_window(outer))
        return false;
    if (info->category == CATEGORY_CREATION)
        job.has_untracked_windows = true;
    if (info->window) {
        const bool is_programs = find_window((uintptr_t)(MPI_Win)arguments[info->window - 1]);
        if (is_programs && info->category != CATEGORY_OTHER)
            note_own_call(true);
        return is_programs;
    }
    if (call != outer && is_communication(info->category))
        note_own_call(false);
    if (call == CALL_Win_free)
        return arguments[0] && find_window((uintptr_t) * (MPI_Win *)arguments[0]);
    if (info->category == CATEGORY_COMPLETION)
        return load_relaxed(open_request_count) && call_category_of(outer) != CATEGORY_COMPLETION;
    return is_of_type_or_group(call) && !is_of_type_or_group(outer);
}
