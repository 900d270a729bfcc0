#include "prober/search.h"

#include "allocate.h"
#include "doctor/processes.h"
#include "launch/environment.h"
#include "os/module_kinds.h"
#include "os/modules.h"
#include "records.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A family's lists end with NULL. */
static const struct family {
    const char *name;
    const char *sonames[4];
    const char *starters[6]; /* the programs that start its ranks, as their files are named */
} families[] = {
    {"mpich", {MPICH_SONAMES}, {"hydra_pmi_proxy", "mpiexec.hydra", "mpiexec.gforker"}},
    {"openmpi", {OPEN_MPI_SONAMES}, {"orterun", "orted", "prterun", "prted", "prte"}},
    {"abi", {STANDARD_ABI_SONAMES}, {NULL}},
};

static const struct family *family_started_by(const char *program) {
    for (size_t i = 0; i < COUNT_OF(families); i++)
        for (const char *const *starter = families[i].starters; *starter; starter++)
            if (strcmp(base_name(program), *starter) == 0)
                return &families[i];
    return NULL;
}

/* Our ancestors show the real launcher, whatever scripts, links and PATH led to it. */
static char *find_starter(void) {
    for (pid_t process = getppid(); process > 0; process = parent_of(process)) {
        char *link = formatted("/proc/%d/exe", process);
        char *program = realpath(link, NULL);
        free(link);
        if (program && family_started_by(program))
            return program;
        bool is_doctor = program && strcmp(base_name(program), "rmaguard") == 0;
        free(program);
        if (is_doctor)
            break;
    }
    return NULL;
}

/* The probes are chosen by the soname, which is the real file's name with one number left. */
static char *by_soname(const char *path) {
    char *real = realpath(path, NULL);
    char *version = real ? strstr(base_name(real), ".so.") : NULL;
    char *rest = version ? strchr(version + strlen(".so."), '.') : NULL;
    if (!rest)
        return real;
    char *shorter = checked(strndup(real, (size_t)(rest - real)));
    char *target = realpath(shorter, NULL);
    if (target && strcmp(target, real) == 0)
        *rest = '\0';
    free(target);
    free(shorter);
    return real;
}

static char *in_folder(const char *folder, const struct family *family) {
    char *found = NULL;
    for (const char *const *soname = family->sonames; *soname && !found; soname++) {
        char *path = formatted("%s/%s", folder, *soname);
        found = by_soname(path);
        free(path);
    }
    return found;
}

static char *beside_programs(const char *folder, const struct family *family) {
    static const char *const places[] = {"lib", "lib64", "lib/" LIBRARY_ARCHITECTURE,
                                         "lib/release"};
    char *found = NULL;
    for (size_t i = 0; i < COUNT_OF(places) && !found; i++) {
        char *place = formatted("%s/../%s", folder, places[i]);
        found = in_folder(place, family);
        free(place);
    }
    return found;
}

static char *along(const char *list_name, char *(*look)(const char *, const struct family *),
                   const struct family *family) {
    char *folders = copy_of(variable(list_name) ? variable(list_name) : "");
    char *found = NULL;
    for (char *rest = folders; rest && !found;) {
        const char *folder = strsep(&rest, ":");
        found = *folder ? look(folder, family) : NULL;
    }
    free(folders);
    return found;
}

static char *anywhere(const struct family *family) {
    char *found = along("PATH", beside_programs, family);
    for (const char *const *soname = family->sonames; *soname && !found; soname++)
        if (dlopen(*soname, RTLD_LAZY))
            found = copy_of(*soname);
    return found;
}

/* Unless the user has named the family, a library that merely is installed is no safe guess. */
static char *of_family(const struct family *family, const char *starter, bool is_named) {
    char *found = NULL;
    if (starter) {
        char *folder = checked(strndup(starter, (size_t)(base_name(starter) - starter)));
        found = beside_programs(folder, family);
        free(folder);
    }
    if (!found)
        found = along("LD_LIBRARY_PATH", in_folder, family);
    return found || !is_named ? found : anywhere(family);
}

char *search_library(const char *mpi, char **why_not) {
    if (strchr(mpi, '/')) {
        char *path = by_soname(mpi);
        return path ? path : copy_of(mpi);
    }
    const struct family *named = NULL;
    for (size_t i = 0; i < COUNT_OF(families); i++)
        if (strcmp(mpi, families[i].name) == 0)
            named = &families[i];
    char *starter = find_starter();
    const struct family *family = named || !starter ? named : family_started_by(starter);
    char *found = family ? of_family(family, starter, named) : NULL;
    if (!family)
        *why_not =
            copy_of("the launcher does not tell which MPI it belongs to: add --mpi with "
                    "the path of your program or of the library, or with mpich, openmpi or abi");
    else if (!found)
        *why_not = formatted("found no %s library beside %s or in LD_LIBRARY_PATH: give its path "
                             "to --mpi",
                             family->name, named ? "the programs in PATH" : starter);
    free(starter);
    return found;
}
