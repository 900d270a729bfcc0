/* Acts on the objects of the process before any of their constructors runs.
 *
 * The start-up code that is linked into every object calls __gmon_start__ if anything defines it,
 * once the dynamic loader has relocated all that it is loading. Only gprof's programs do. */
#include "os/modules.h"
#include "os/object_writes.h"
#include "preload/absent.h"
#include "preload/binding.h"
#include "preload/children.h"
#include "preload/exports.h"
#include "preload/launchers.h"
#include "report/unchecked.h"

#include <errno.h>

/* A sanitizer's runtime must start before code that was built for it. */
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
static bool may_run;
#else
static bool may_run = true;
#endif

static bool hears_of_loads;

/* A library without PMPI names is left alone, since a serial code's stubs look the same. But one
 * that has windows is no stub. */
static void notice_library_without_pmpi(void) {
    static const void *known;
    static bool has_looked;
    const void *found = library_address() ? NULL : next_symbol("MPI_Win_create");
    if (has_looked && found && found != known)
        unchecked_start(module_path(found), "an MPI library without PMPI names was loaded");
    known = found;
    has_looked = true;
}

static void notice_loads(void) {
    static _Atomic uint64_t loads_seen;
    int saved_errno = errno;
    uint64_t loads = modules_ever_loaded();
    uint64_t before = atomic_exchange(&loads_seen, loads);
    if (!before)
        absent_clear_references();
    if (loads != before) {
        redirect_library(&entry_points);
        notice_library_without_pmpi();
        children_hook_imports();
    }
    if (!before && (hears_of_loads || library_address()))
        absent_hide_exports();
    errno = saved_errno;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the name is glibc's */
EXPORTED void __gmon_start__(void);
__attribute__((no_sanitize("address", "thread", "undefined"))) void __gmon_start__(void) {
    hears_of_loads = true;
    if (may_run)
        notice_loads();
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

/* The program calls its own definition directly, and profiling starts only once. */
static bool hide_programs_definition(const struct object *object, void *unused) {
    (void)unused;
    const elf_symbol *symbol = object_find(object, "__gmon_start__");
    struct object_writes writes = {.object = object};
    if (symbol)
        object_writes_hide(&writes, symbol);
    hears_of_loads |= object_writes_end(&writes) && symbol;
    return true;
}

/* The preloaded library's only constructor. glibc gives it the program's arguments. */
static __attribute__((constructor)) void at_load(int argc, char **argv) {
    int saved_errno = errno;
    binding_start(argv);
    if (launchers_start(argc, argv))
        children_follow();
    if (!hears_of_loads)
        objects_visit_relocated(hide_programs_definition, NULL);
    may_run = true;
    notice_loads();
    errno = saved_errno;
}
