/* The program that the launcher starts for `rmaguard doctor`. It is linked to no MPI: it loads the
 * launcher's, and then the probes that were compiled for that ABI. */
#include "allocate.h"
#include "common/options.h"
#include "launch/preload.h"
#include "os/modules.h"
#include "os/stderr.h"
#include "preload/families.h"
#include "prober/search.h"
#include "records.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

typedef int probes_entry(char *names, long work_ms);

static probes_entry *refuse(char *reason) {
    record(NO_RANK, RECORD_UNUSABLE, "%s", reason);
    free(reason);
    return NULL;
}

static probes_entry *load_probes(const char *library, const char *folder) {
    if (!dlopen(library, RTLD_LAZY | RTLD_GLOBAL))
        return refuse(formatted("cannot load the MPI library: %s", dlerror()));
    /* Not from the handle: a preloaded tool may have brought an MPI along, which then wins. */
    const void *inside = dlsym(RTLD_DEFAULT, "PMPI_Group_translate_ranks");
    if (!inside)
        return refuse(formatted("%s is not an MPI library", library));
    record(NO_RANK, RECORD_LIBRARY, "%s", module_path(inside));
    char found[PATH_MAX];
    if (!family_find_backend(inside, folder, found, sizeof found))
        return refuse(formatted("no probes for the MPI in %s: %s", module_path(inside), found));
    void *probes = dlopen(found, RTLD_NOW);
    probes_entry *entry = probes ? (probes_entry *)dlsym(probes, "probes_main") : NULL;
    return entry ? entry : refuse(formatted("cannot load the probes: %s", dlerror()));
}

static probes_entry *load(char *self, const char *mpi) {
    char *why_not = NULL;
    char *library = search_library(mpi, &why_not);
    if (!library)
        return refuse(why_not);
    self[base_name(self) - self - 1] = '\0';
    probes_entry *entry = load_probes(library, self);
    free(library);
    return entry;
}

int main(int argc, char **argv) {
    if (argc < ARGUMENT_SETTINGS) {
        say("this program is a part of rmaguard doctor, which starts it");
        return STATUS_USAGE;
    }
    char *self = own_path();
    if (!self)
        return STATUS_USAGE;
    /* The launcher's own flags can bring the preload back. */
    if (preload_remove())
        execv(self, argv);
    /* On another host nobody may be left to end us. */
    alarm((unsigned)strtoul(argv[ARGUMENT_LIFETIME], NULL, 10));
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    /* Set here, they reach every host and override the launcher's flags. */
    for (int i = ARGUMENT_SETTINGS; i < argc; i++)
        putenv(argv[i]);

    record(NO_RANK, RECORD_STARTED, "%s", argv[ARGUMENT_PROBES]);
    probes_entry *entry = load(self, argv[ARGUMENT_MPI]);
    free(self);
    /* Launchers drop the output of a job that fails, and the record says it all. */
    return entry ? entry(argv[ARGUMENT_PROBES], strtol(argv[ARGUMENT_WORK], NULL, 10)) : 0;
}
