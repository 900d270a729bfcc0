#include "preload/launchers.h"

#include "common/options.h"
#include "os/modules.h"
#include "report/journal.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/param.h>
#include <unistd.h>

static bool matches_any(const char *word, const char *const *globs, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (fnmatch(globs[i], word, 0) == 0)
            return true;
    return false;
}

/* srun starts much that is not MPI, so it counts only if it may keep the preload from its tasks,
 * or has a mark to replace. */
static bool is_restricted_srun(int argc, char **argv) {
    static const char flag[] = "--export";
    const char *export =
        getenv("SRUN_EXPORT_ENV") ? getenv("SRUN_EXPORT_ENV") : getenv("SLURM_EXPORT_ENV");
    bool has_container = false;
    for (int i = 1; i < argc; i++) {
        has_container |= fnmatch("--container*", argv[i], 0) == 0;
        if (strcmp(argv[i], flag) == 0)
            export = argv[i + 1];
        else if (fnmatch("--export=*", argv[i], 0) == 0)
            export = argv[i] + sizeof flag;
    }
    return (has_container || (export && strcmp(export, "ALL") != 0) || getenv(MARK_VARIABLE)) &&
           strcmp(program_invocation_short_name, "srun") == 0;
}

static bool is_launcher(const char *name) {
    static const char *const launchers[] = {"mpiexec",  "mpiexec.*",  "mpiexec_mpt", "mpirun",
                                            "mpirun.*", "mpirun_rsh", "orterun",     "oshrun",
                                            "prterun",  "prun",       "aprun",       "jsrun"};
    return matches_any(name, launchers, COUNT_OF(launchers));
}

/* MPICH gives -pmi_args to a launcher that only serves a running process, which is to spawn. */
static bool launches_a_job(int argc, char **argv) {
    static const char *const questions[] = {"-V",        "-h",    "-help",  "--help",   "-version",
                                            "--version", "-info", "--info", "-pmi_args"};
    for (int i = 1; i < argc && *argv[i] == '-'; i++)
        if (matches_any(argv[i], questions, COUNT_OF(questions)))
            return false;
    return argc > 1 &&
           (is_launcher(program_invocation_short_name) || is_restricted_srun(argc, argv));
}

static char run_folder[PATH_MAX]; /* A script may clear the variables that it comes from. */

size_t mark_room(void) {
    return sizeof MARK_VARIABLE "=/" JOURNAL_LAUNCHER_PREFIX "XXXXXX." + strlen(run_folder) +
           NAME_MAX;
}

void mark_leave(const char *obstacle, char *variable) {
    char *path = stpcpy(variable, MARK_VARIABLE "=");
    char *suffix = stpcpy(stpcpy(path, run_folder), "/" JOURNAL_LAUNCHER_PREFIX "XXXXXX");
    if (obstacle)
        *stpncpy(stpcpy(suffix, "."), obstacle, NAME_MAX / 2) = '\0';
    int mark = mkostemps(path, (int)strlen(suffix), O_CLOEXEC);
    if (mark >= 0)
        close(mark);
    else
        journal_use_spare_mark(run_folder);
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

/* Our agents would override those in a file that only a script names. The command reads it, and
 * then starts this launcher again. */
static void adopt_tune_files(int argc, char **argv) {
    static const char *const flags[] = {"-tune", "--tune", "-am", "--am"};
    char *command = getenv(COMMAND_VARIABLE);
    bool has_file = false;
    for (int i = 1; i < argc; i++)
        has_file |= matches_any(argv[i], flags, COUNT_OF(flags));
    if (!command || !has_file)
        return;
    char *start[] = {command, (char *)RETUNE_COMMAND, (char *)getauxval(AT_EXECFN)};
    char **words = (char **)calloc(COUNT_OF(start) + (size_t)argc + 1, sizeof *words);
    if (!words)
        return;
    memcpy(mempcpy(words, start, sizeof start), argv, (size_t)argc * sizeof *argv);
    execv(command, words);
    free(words);
}

bool launchers_start(int argc, char **argv) {
    become_agent(argc, argv);
    const char *run = getenv(RUN_VARIABLE);
    const char *out = getenv(RUN_OUT_VARIABLE);
    if (!run || !out || getenv(LAUNCHER_VARIABLE))
        return false;
    snprintf(run_folder, sizeof run_folder, "%s/" JOURNAL_RUN_PREFIX "%s", out, run);
    if (!launches_a_job(argc, argv))
        return !is_behind_launcher();
    static char variable[2 * PATH_MAX];
    mark_leave(NULL, variable);
    const char *replaced = getenv(MARK_VARIABLE);
    if (replaced && strncmp(replaced, run_folder, strlen(run_folder)) == 0)
        unlink(replaced);
    setenv(LAUNCHER_VARIABLE, LAUNCHER_HAS_MARK, true); /* One launcher may start another. */
    adopt_tune_files(argc, argv);
    return false;
}

#define BLANKS " \t\"'"
#define SEPARATORS ";&|(`\n" /* after which a shell expects a command */

enum { LONGEST_WORD = 63, LONGEST_PATH = 1024 };

/* Programs whose arguments are flags, perhaps a host, and then a command. */
static const struct relay {
    const char *name;
    const char *valued_flags;
    const char *idle_flags; /* with which it needs no command, and reads none from stdin */
    bool takes_host;
} relays[] = {
    {"ssh", "BbcDEeFIiJLlmOoPpQRSWw", "GNOQsVW", true},
    {"rsh", "lt", "", true},
    {"sudo", "CDghpRrTtUu", "KlVv", false},
    {"doas", "aCu", "L", false},
    {"pdsh", "fgltuRwx", "V", false},
};

/* Any other command may be a script or a program that starts a job. */
static bool is_harmless(const char *name) {
    static const char names[] =
        " [ apt apt-get cat cd chgrp chmod chown cp cpupower date df dmesg dnf dpkg du echo exit"
        " free git git-receive-pack git-upload-pack grep head hostname id ip kill killall ldconfig"
        " ln ls lscpu mkdir modprobe mount mv nproc nvidia-smi pgrep pkill printf ps pwd rm rmdir"
        " rsync scp service sleep sort stat sync sysctl systemctl tail tar tee test touch true"
        " ulimit umount uname uptime wc which whoami yum zypper ";
    size_t length = strlen(name);
    for (const char *at = names; length && (at = strstr(at + 1, name));)
        if (at[-1] == ' ' && at[length] == ' ')
            return true;
    return false;
}

static bool is_system_folder(const char *folder, size_t length) {
    static const char *const folders[] = {"/bin", "/sbin", "/usr/bin", "/usr/sbin"};
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        if (strlen(folders[i]) == length && memcmp(folders[i], folder, length) == 0)
            return true;
    return false;
}

/* Arguments, read as the words of a line of shell code. */
struct words {
    char *const *arguments;
    const char *rest;
    bool is_command;
    bool is_assignment;
    bool is_users_own;           /* by its folder */
    char word[LONGEST_WORD + 1]; /* without its folder */
};

static bool next_word(struct words *words) {
    words->is_command = !words->rest || (words->is_command && words->is_assignment);
    for (const char *at = words->rest ? words->rest : ""; at;) {
        size_t length = strcspn(at, BLANKS SEPARATORS);
        if (length) {
            const char *slash = memrchr(at, '/', length);
            const char *name = slash ? slash + 1 : at;
            /* The end of a quoted value is not known, so such an assignment counts as a command. */
            words->is_assignment = at[strcspn(at, "=/" BLANKS SEPARATORS)] == '=' &&
                                   at[length] != '"' && at[length] != '\'';
            words->is_users_own = slash && !is_system_folder(at, (size_t)(slash - at));
            words->rest = at + length;
            *stpncpy(words->word, name, MIN((size_t)(words->rest - name), LONGEST_WORD)) = '\0';
            return true;
        }
        /* The & of 2>&1 separates nothing. */
        words->is_command |=
            *at && strchr(SEPARATORS, *at) && !(*at == '&' && isdigit((unsigned char)at[1]));
        at = *at ? at + 1 : *words->arguments++;
    }
    return false;
}

static bool relays_a_job(const struct relay *relay, char *const *arguments) {
    bool awaits_host = relay->takes_host;
    for (; *arguments && (**arguments == '-' || awaits_host); arguments++) {
        const char *flags = *arguments;
        awaits_host &= *flags == '-';
        if (*flags != '-' || flags[1] == '-')
            continue;
        size_t valued = strcspn(flags, relay->valued_flags);
        size_t idle = strcspn(flags, relay->idle_flags);
        if (flags[idle] && idle <= valued)
            return false;
        arguments += flags[valued] && !flags[valued + 1] && arguments[1];
    }
    for (struct words words = {.arguments = arguments}; next_word(&words);)
        if (words.is_command && !words.is_assignment &&
            (words.is_users_own || !is_harmless(words.word)))
            return true;
    return !*arguments && !awaits_host; /* A shell then reads its commands from stdin. */
}

static bool names_a_launcher(char *const *arguments) {
    for (struct words words = {.arguments = arguments}; next_word(&words);)
        if (is_launcher(words.word) || strcmp(words.word, "srun") == 0)
            return true;
    return false;
}

static bool is_static(const char *path) {
    ElfW(Ehdr) header;
    ElfW(Phdr) segment;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    bool is_so = read(fd, &header, sizeof header) == sizeof header &&
                 memcmp(header.e_ident, ELFMAG, SELFMAG) == 0;
    for (size_t i = 0; is_so && i < header.e_phnum; i++)
        is_so = pread(fd, &segment, sizeof segment, (off_t)(header.e_phoff + i * sizeof segment)) ==
                    sizeof segment &&
                segment.p_type != PT_INTERP;
    close(fd);
    return is_so;
}

/* Searches as execvp would. NULL if there is none; a caller may try each folder of PATH in turn. */
static const char *find_program(const char *file, char *path) {
    if (strchr(file, '/'))
        return access(file, X_OK) == 0 ? file : NULL;
    const char *folders = getenv("PATH");
    for (const char *folder = folders ? folders : "/bin:/usr/bin"; *folder;) {
        size_t length = strcspn(folder, ":");
        if (length + strlen(file) + 2 <= LONGEST_PATH) {
            stpcpy(stpcpy(mempcpy(path, folder, length), length ? "/" : ""), file);
            if (access(path, X_OK) == 0)
                return path;
        }
        folder += length + (folder[length] == ':');
    }
    return NULL;
}

bool may_hide_a_job(const char *file, char *const *arguments) {
    static const char *const wrappers[] = {"su",     "runuser",   "pkexec",      "docker",
                                           "podman", "apptainer", "singularity", "kubectl"};
    char room[LONGEST_PATH];
    const char *name = base_name(file);
    for (size_t i = 0; *arguments && i < COUNT_OF(relays); i++)
        if (strcmp(name, relays[i].name) == 0)
            return relays_a_job(&relays[i], arguments + 1) && find_program(file, room);
    const char *path = names_a_launcher(arguments) ? find_program(file, room) : NULL;
    return path && (matches_any(name, wrappers, COUNT_OF(wrappers)) || is_static(path));
}
