/* Under `rmaguard run`, each launcher leaves a mark. A run with more marks than jobs has had one
 * that was not checked, which would otherwise hide among those that were. */
#include "base/compiler.h"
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

/* Not srun, which starts much that is not MPI. */
static bool launches_a_job(int argc, char **argv) {
    static const char *const launchers[] = {"mpiexec",  "mpiexec.*", "mpirun",
                                            "mpirun.*", "orterun",   "prterun"};
    static const char *const questions[] = {"-V",       "-h",        "-help", "--help",
                                            "-version", "--version", "-info", "--info"};
    for (int i = 1; i < argc && *argv[i] == '-'; i++)
        if (is_any(argv[i], questions, COUNT_OF(questions)))
            return false;
    return argc > 1 && is_any(program_invocation_short_name, launchers, COUNT_OF(launchers));
}

/* glibc gives constructors the program's arguments. */
static __attribute__((constructor)) void mark_launcher(int argc, char **argv) {
    const char *run = getenv(RUN_VARIABLE);
    const char *out = getenv(OUT_VARIABLE);
    if (!run || !out || getenv(LAUNCHER_VARIABLE) || !launches_a_job(argc, argv))
        return;
    int saved_errno = errno;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/" JOURNAL_RUN_PREFIX "%s/" JOURNAL_LAUNCHER_PREFIX "%s", out,
             run, journal_new_id().text);
    int mark = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    if (mark >= 0)
        close(mark);
    setenv(LAUNCHER_VARIABLE, "1", true); /* One launcher may start another. */
    errno = saved_errno;
}
