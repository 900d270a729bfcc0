/* Under `rmaguard run`, each launcher leaves a mark. A run with more marks than jobs has had one
 * that was not checked, which would otherwise hide among those that were. */
#include "base/compiler.h"
#include "base/marked_job.h"
#include "loader/children.h"
#include "report/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool is_any(const char *word, const char *const *globs, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (fnmatch(globs[i], word, 0) == 0)
            return true;
    return false;
}

/* srun starts much that is not MPI, so it counts only if it may keep the preload from its tasks. */
static bool is_restricted_srun(int argc, char **argv) {
    static const char *const restrictions[] = {"--export*", "--container*"};
    const char *export =
        getenv("SRUN_EXPORT_ENV") ? getenv("SRUN_EXPORT_ENV") : getenv("SLURM_EXPORT_ENV");
    bool is_restricted = export && strcmp(export, "ALL") != 0;
    for (int i = 1; i < argc; i++)
        if (is_any(argv[i], restrictions, COUNT_OF(restrictions)))
            is_restricted = strcmp(argv[i], "--export=ALL") != 0;
    return is_restricted && strcmp(program_invocation_short_name, "srun") == 0;
}

static bool launches_a_job(int argc, char **argv) {
    static const char *const launchers[] = {"mpiexec", "mpiexec.*", "mpiexec_mpt",
                                            "mpirun",  "mpirun.*",  "orterun",
                                            "prterun", "aprun",     "jsrun"};
    static const char *const questions[] = {"-V",       "-h",        "-help", "--help",
                                            "-version", "--version", "-info", "--info"};
    for (int i = 1; i < argc && *argv[i] == '-'; i++)
        if (is_any(argv[i], questions, COUNT_OF(questions)))
            return false;
    return argc > 1 && (is_any(program_invocation_short_name, launchers, COUNT_OF(launchers)) ||
                        is_restricted_srun(argc, argv));
}

static void mark_launcher(const char *out, const char *run) {
    static char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/" JOURNAL_RUN_PREFIX "%s/" JOURNAL_LAUNCHER_PREFIX "%s", out,
             run, journal_new_id().text);
    int mark = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    if (mark >= 0)
        close(mark);
    setenv(LAUNCHER_VARIABLE, "1", true); /* One launcher may start another. */
}

/* glibc gives constructors the program's arguments. */
static __attribute__((constructor)) void at_load(int argc, char **argv) {
    const char *run = getenv(RUN_VARIABLE);
    const char *out = getenv(OUT_VARIABLE);
    if (!run || !out || getenv(LAUNCHER_VARIABLE))
        return;
    int saved_errno = errno;
    if (launches_a_job(argc, argv))
        mark_launcher(out, run);
    else if (!is_in_marked_job())
        children_follow();
    errno = saved_errno;
}
