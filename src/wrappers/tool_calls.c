#include "wrappers/tool_calls.h"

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

/* The tool's own windows are left to the library. */
bool wants_call_of_tool(enum call outer, enum call call, const word *arguments) {
    const struct call_info *info = &call_table[call];
    if (is_of_window(outer))
        return false;
    if (info->category == CATEGORY_CREATION)
        job.has_untracked_windows = true;
    if (info->window)
        return find_window((uintptr_t)(MPI_Win)arguments[info->window - 1]);
    if (call == CALL_Win_free)
        return arguments[0] && find_window((uintptr_t) * (MPI_Win *)arguments[0]);
    if (info->category == CATEGORY_COMPLETION)
        return load_relaxed(open_request_count) && call_category_of(outer) != CATEGORY_COMPLETION;
    return is_of_type_or_group(call) && !is_of_type_or_group(outer);
}
