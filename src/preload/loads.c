/* Acts on the objects of the process before any of their constructors runs.
 *
 * The start-up code that is linked into every object calls __gmon_start__ if anything defines it,
 * once the dynamic loader has relocated all that it is loading. Only gprof's programs do. */
#include "os/modules.h"
#include "os/object_writes.h"
#include "preload/binding.h"
#include "preload/children.h"
#include "preload/exports.h"
#include "preload/launchers.h"
#include "preload/test_names.h"
#include "report/unchecked.h"

#include <errno.h>

/* A sanitizer's runtime must start before code that was built for it. */
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
static bool may_run;
#else
static bool may_run = true;
#endif

static bool hears_of_loads;

/* A program may ask whether it has an MPI, or whether its MPI has a call: by a weak reference, as
 * mpi4py does, or with dlsym. Our exporting every call must not change the answer. */
static const void *const in_loader = &in_loader;

/* Sets a weak reference that only we answer back to null. */
static void clear_reference(const struct object *object, const struct import *import,
                            void *unused) {
    (void)unused;
    if (ELF64_ST_BIND(import->symbol->st_info) == STB_WEAK && has_mpi_prefix(import->name) &&
        same_module((const void *)*import->entry, in_loader) && !next_symbol(import->name))
        object_write_entry(object, import->entry, NULL);
}

static bool clear_references_of(const struct object *object, void *unused) {
    if (!object_holds(object, in_loader))
        object_visit_imports(object, OTHER_IMPORTS, clear_reference, unused);
    return false;
}

/* Our MPI exports for which no other definition has been found. Each object is read once for all of
 * them, since a walk for each name would take most of our time at start-up. */
static struct own_export {
    const elf_symbol *symbol;
    const char *name;
    uint32_t hash;
} absent[2 * CALL_COUNT + FORTRAN_NAME_COUNT];

static bool drop_those_defined_in(const struct object *object, void *context) {
    size_t *count = context;
    for (size_t i = *count; i-- > 0;)
        if (object_find_hashed(object, absent[i].name, absent[i].hash))
            absent[i] = absent[--*count];
    return false;
}

/* Makes the dynamic loader pass over those exports. An MPI library that is opened afterwards is
 * then reached only through redirect_library. */
static bool hide_exports_of(const struct object *object, void *unused) {
    (void)unused;
    if (!object_holds(object, in_loader))
        return false;
    size_t count = 0;
    for (size_t i = object_symbol_count(object); i-- > 0 && count < COUNT_OF(absent);) {
        const char *name = object->names + object->symbols[i].st_name;
        if (has_mpi_prefix(name))
            absent[count++] = (struct own_export){&object->symbols[i], name, symbol_hash(name)};
    }
    objects_visit_after(in_loader, drop_those_defined_in, &count);
    struct object_writes writes = {.object = object};
    while (count > 0)
        object_writes_hide(&writes, absent[--count].symbol);
    object_writes_end(&writes);
    return true;
}

/* A library without PMPI names is left alone, since a serial code's stubs look the same. But one
 * that has windows is no stub. */
static void notice_library_without_pmpi(void) {
    static const void *known;
    static bool has_looked;
    const void *found = in_library ? NULL : next_symbol("MPI_Win_create");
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
        objects_visit_relocated(clear_references_of, NULL);
    if (loads != before) {
        redirect_library(&entry_points);
        notice_library_without_pmpi();
        children_hook_imports();
    }
    if (!before && (hears_of_loads || in_library))
        objects_visit_relocated(hide_exports_of, NULL);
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
    binding_start(argc, argv);
    if (launchers_start(argc, argv)) {
        test_names_start(argc, argv);
        children_follow();
    }
    if (!hears_of_loads)
        objects_visit_relocated(hide_programs_definition, NULL);
    may_run = true;
    notice_loads();
    errno = saved_errno;
}
