/* `rmaguard doctor`: probes an MPI installation for faults. */
#include "allocate.h"
#include "commands.h"
#include "launch/child.h"
#include "launch/preload.h"
#include "os/stderr.h"
#include "print.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { USUAL_TIME_LIMIT = 30, LEAST_TIME_LIMIT = 3, MOST_TIME_LIMIT = 86400 };

static bool read_format(const char *name, bool *is_json) {
    *is_json = name && strcasecmp(name, "json") == 0;
    if (!name || *is_json || strcasecmp(name, "text") == 0)
        return true;
    say("bad value '%s' for --format: use text or json", name);
    return false;
}

static bool read_time_limit(const char *text, int *limit) {
    char *end = NULL;
    long seconds = text ? strtol(text, &end, 10) : USUAL_TIME_LIMIT;
    *limit = (int)seconds;
    if (!text || (!*end && seconds >= LEAST_TIME_LIMIT && seconds <= MOST_TIME_LIMIT))
        return true;
    say("bad value '%s' for --time-limit: use whole seconds from %d to %d", text, LEAST_TIME_LIMIT,
        MOST_TIME_LIMIT);
    return false;
}

/* Any of its libraries will do, since each loads the MPI library itself. */
static char *mpi_of_program(const char *program) {
    setenv("RMAGUARD_PROGRAM", program, true);
    /* NOLINTNEXTLINE(cert-env33-c): the command is a constant */
    FILE *libraries = checked(popen("ldd -- \"$RMAGUARD_PROGRAM\" 2>/dev/null", "r"));
    unsetenv("RMAGUARD_PROGRAM");
    char *found = NULL;
    for (char line[2 * PATH_MAX]; fgets(line, sizeof line, libraries);) {
        const char *path = strstr(line, " => /");
        const char *end = strrchr(line, '(');
        if (!found && path && end > path && strncmp(line, "\tlibmpi", strlen("\tlibmpi")) == 0)
            found = formatted("%.*s", (int)(end - strchr(path, '/') - 1), strchr(path, '/'));
    }
    pclose(libraries);
    if (!found)
        say("bad value '%s' for --mpi: this is not an MPI library, and ldd finds none that it "
            "links to",
            program);
    return found;
}

static char *read_mpi(const char *text) {
    static const char *const families[] = {"mpich", "openmpi", "abi"};
    if (!text)
        return copy_of(LAUNCHERS_MPI);
    for (size_t i = 0; i < COUNT_OF(families); i++)
        if (strcasecmp(text, families[i]) == 0)
            return copy_of(families[i]);
    struct stat file;
    bool exists = stat(text, &file) == 0;
    if (exists && S_ISREG(file.st_mode)) {
        char *path = checked(realpath(text, NULL)); /* ranks may start in another folder */
        if (strstr(basename(path), ".so") || access(path, X_OK) != 0)
            return path;
        char *library = mpi_of_program(path);
        free(path);
        return library;
    }
    say("bad value '%s' for --mpi: use mpich, openmpi, abi, or the path of a program or a "
        "libmpi.so "
        "(%s)",
        text, exists ? "this is not a file" : strerror(errno));
    return NULL;
}

static char *find_prober(void) {
    char *path = library_folder();
    if (!path)
        return NULL;
    append(&path, "/rmaguard/doctor/prober");
    if (access(path, X_OK) == 0)
        return path;
    say("cannot run %s: %s; it belongs in ../lib beside the rmaguard command", path,
        strerror(errno));
    free(path);
    return NULL;
}

static int status_of(const struct examination *examination) {
    if (jobs_interruption())
        return STATUS_SIGNAL_BASE + jobs_interruption();
    if (examination_count(examination, RESULT_FAIL) > 0)
        return STATUS_ERRORS;
    return examination_is_complete(examination) ? 0 : STATUS_UNCHECKED;
}

static int examine(const struct plan *plan, bool is_json) {
    preload_remove();
    /* By default Open MPI takes seconds to end a job, and is killed before it removes its files. */
    setenv("OMPI_MCA_odls_base_sigkill_timeout", "0", false);
    child_hold_signals();
    struct examination examination;
    int status = examination_begin(&examination, plan);
    if (status == 0) {
        examination_complete(&examination);
        (is_json ? examination_print_json : examination_print_text)(&examination);
        status = status_of(&examination);
    }
    examination_free(&examination);
    return status;
}

int command_doctor(const struct arguments *arguments) {
    struct plan plan = {.launcher = arguments->operands, .began = monotonic_seconds()};
    bool is_json = false;
    if (!read_format(arguments->format, &is_json) ||
        !read_time_limit(arguments->time_limit, &plan.time_limit) ||
        !catalogue_choose(arguments->probes, plan.chosen))
        return STATUS_USAGE;
    plan.mpi = read_mpi(arguments->mpi);
    plan.prober = plan.mpi ? find_prober() : NULL;
    int status = plan.prober ? examine(&plan, is_json) : STATUS_USAGE;
    free(plan.prober);
    free(plan.mpi);
    return status;
}
