#include "preload/launchers.h"

#include "common/marked_job.h"
#include "os/modules.h"
#include "report/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool matches_any(const char *word, const char *const *globs, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (fnmatch(globs[i], word, 0) == 0)
            return true;
    return false;
}

/* srun starts much that is not MPI, so it counts only if it may keep the preload from its tasks,
 * or has a mark to replace. */
static bool is_restricted_srun(int argc, char **argv) {
    static const char *const restrictions[] = {"--export*", "--container*"};
    const char *export =
        getenv("SRUN_EXPORT_ENV") ? getenv("SRUN_EXPORT_ENV") : getenv("SLURM_EXPORT_ENV");
    bool is_restricted = export && strcmp(export, "ALL") != 0;
    for (int i = 1; i < argc; i++)
        if (matches_any(argv[i], restrictions, COUNT_OF(restrictions)))
            is_restricted = strcmp(argv[i], "--export=ALL") != 0;
    return (is_restricted || getenv(MARK_VARIABLE)) &&
           strcmp(program_invocation_short_name, "srun") == 0;
}

bool is_launcher(const char *name) {
    static const char *const launchers[] = {"mpiexec",  "mpiexec.*",  "mpiexec_mpt", "mpirun",
                                            "mpirun.*", "mpirun_rsh", "orterun",     "oshrun",
                                            "prterun",  "prun",       "aprun",       "jsrun"};
    return matches_any(name, launchers, COUNT_OF(launchers));
}

static bool launches_a_job(int argc, char **argv) {
    static const char *const questions[] = {"-V",       "-h",        "-help", "--help",
                                            "-version", "--version", "-info", "--info"};
    for (int i = 1; i < argc && *argv[i] == '-'; i++)
        if (matches_any(argv[i], questions, COUNT_OF(questions)))
            return false;
    return argc > 1 &&
           (is_launcher(program_invocation_short_name) || is_restricted_srun(argc, argv));
}

static char mark_stem[PATH_MAX]; /* A script may clear the variables that it comes from. */

size_t mark_room(void) {
    return sizeof MARK_VARIABLE "=XXXXXX." + strlen(mark_stem) + NAME_MAX;
}

void mark_leave(const char *obstacle, char *variable) {
    char *path = stpcpy(variable, MARK_VARIABLE "=");
    char *suffix = stpcpy(stpcpy(path, mark_stem), "XXXXXX");
    if (obstacle)
        *stpncpy(stpcpy(suffix, "."), obstacle, NAME_MAX / 2) = '\0';
    int mark = mkostemps(path, (int)strlen(suffix), O_CLOEXEC);
    if (mark >= 0)
        close(mark);
}

static void mark_launcher(void) {
    static char variable[2 * PATH_MAX];
    mark_leave(NULL, variable);
    const char *replaced = getenv(MARK_VARIABLE);
    if (replaced && strncmp(replaced, mark_stem, strlen(mark_stem)) == 0)
        unlink(replaced);
    setenv(LAUNCHER_VARIABLE, "1", true); /* One launcher may start another. */
}

/* The command's agent.h says why. If the command is missing, `env` starts the program. */
static void become_agent(int argc, char **argv) {
    static const char prefix[] = AGENT_VARIABLE "=";
    static char command[] = AGENT_COMMAND;
    enum { WORDS = 3, SKIPPED = sizeof prefix - 1 };
    if (argc <= WORDS || strcmp(argv[0], AGENT_CARRIER) != 0 ||
        strncmp(argv[1], prefix, SKIPPED) != 0 || strncmp(argv[2], prefix, SKIPPED) != 0)
        return;
    char *typed[WORDS] = {argv[0], argv[1], argv[2]};
    memcpy(argv, (char *[]){typed[1] + SKIPPED, command, typed[2] + SKIPPED}, sizeof typed);
    execv(argv[0], argv);
    memcpy(argv, typed, sizeof typed);
}

bool launchers_start(int argc, char **argv) {
    become_agent(argc, argv);
    const char *run = getenv(RUN_VARIABLE);
    const char *out = getenv(OUT_VARIABLE);
    if (!run || !out || getenv(LAUNCHER_VARIABLE))
        return false;
    snprintf(mark_stem, sizeof mark_stem, "%s/" JOURNAL_RUN_PREFIX "%s/" JOURNAL_LAUNCHER_PREFIX,
             out, run);
    if (!launches_a_job(argc, argv))
        return !is_in_marked_job();
    mark_launcher();
    return false;
}
