/* The back end's exported symbols. */
#include "checker/arguments/overruns.h"
#include "checker/profile/profile.h"
#include "checker/races/races.h"
#include "lifecycle/exit_policy.h"
#include "os/reserve.h"
#include "wrappers/properties.h"
#include "wrappers/shortcuts.h"
#include "wrappers/tool_calls.h"
#include "wrappers/window_calls.h"
#include "wrappers/wrappers.h"

const char rmaguard_backend_contract[] = BACKEND_CONTRACT;

#define WRAPPER_ENTRY(name, ...) [CALL_##name] = (any_function)wrap_##name,

static void install_observers(void) {
    struct options options = options_default();
    struct option_error ignored; /* MPI_Init tells of it. */
    options_read_environment(&options, &ignored);
    if (options.profile) /* first, since the race detector waits in the library's place */
        profile_install();
    if (options.checks >= CHECKS_RACES)
        races_install(options.checks);
    if (options.checks == CHECKS_MEMORY)
        overruns_install();
}

const struct backend *rmaguard_open_backend(const struct loader *loader) {
    static struct backend backend = {
        .wrappers = {CALL_TABLE(WRAPPER_ENTRY, WRAPPER_ENTRY, SKIP_ROW)},
        .correct_fortran_attribute = correct_fortran_attribute,
        .at_exit = status_at_exit,
        .wants_call_of_tool = wants_call_of_tool,
        .before_unknown_call = before_unknown_call};
    reserve_start();
    job.why_no_feed = loader->why_no_feed;
    install_observers();
    shortcuts_prepare(loader);
    return library_bind(loader) ? &backend : NULL;
}
