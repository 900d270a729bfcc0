#include "launch/agent.h"

#include "allocate.h"
#include "common/options.h"
#include "launch/child.h"
#include "launch/environment.h"
#include "launch/mca.h"
#include "launch/preload.h"

#include <ctype.h>
#include <dlfcn.h>
#include <errno.h>
#include <gnu/libc-version.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

/* The rank's agent runs after -x has had its say. The daemon's is a second route, for where a
 * script's own flag displaces the first: ranks inherit their daemon's environment. */
static const struct version {
    const char *variable_prefix;
    const char *rank_agent;
    const char *daemon_agent;
    const char *daemon;
} versions[] = {
    {"OMPI_MCA_", "orte_fork_agent", "orte_launch_agent", "orted"},      /* Open MPI 4 */
    {"PRTE_MCA_", "odls_base_exec_agent", "prte_launch_agent", "prted"}, /* Open MPI 5 */
};

bool agent_is_parameter(const char *name) {
    for (size_t i = 0; i < COUNT_OF(versions); i++)
        if (strcmp(name, versions[i].rank_agent) == 0)
            return true;
    return false;
}

/* Open MPI splits the agent's line at spaces, and also sends it through a remote shell. */
static bool is_plain(char c) {
    return isalnum((unsigned char)c) || (unsigned char)c > 0x7f || strchr("/._-+@", c);
}

/* NAME=VALUE,NAME=VALUE, where %XX stands for any byte that is not plain. */
static char *encode_settings(void) {
    char *text = NULL;
    for (int i = 0; i < SETTING_COUNT; i++) {
        const char *value = variable(setting_name(i));
        if (!value)
            continue;
        append(&text, "%s%s=", text ? "," : "", setting_name(i));
        for (; *value; value++)
            append(&text, is_plain(*value) ? "%c" : "%%%02x", (unsigned char)*value);
    }
    return text;
}

static void decode(char *text) {
    char *to = text;
    for (const char *from = text; *from; from++) {
        if (from[0] == '%' && isxdigit((unsigned char)from[1]) &&
            isxdigit((unsigned char)from[2])) {
            *to++ = (char)strtol((char[]){from[1], from[2], '\0'}, NULL, 16);
            from += 2;
        } else {
            *to++ = *from;
        }
    }
    *to = '\0';
}

static void apply_settings(const char *settings) {
    /* Where the run's environment has arrived, a value that differs is the user's own -x. */
    bool arrived = variable(RUN_VARIABLE);
    char *copy = copy_of(settings);
    char *rest = NULL;
    for (char *name = strtok_r(copy, ",", &rest); name; name = strtok_r(NULL, ",", &rest)) {
        char *equals = strchr(name, '=');
        if (!equals || equals == name)
            continue;
        *equals = '\0';
        decode(equals + 1);
        if (!arrived || !variable(name))
            set_variable(name, equals + 1);
    }
    free(copy);
}

/* The dynamic linker, or NULL unless it has --preload. */
static const char *dynamic_linker(void) {
    Dl_info linker;
    return strverscmp(gnu_get_libc_version(), "2.30") >= 0 && access(AGENT_CARRIER, X_OK) == 0 &&
                   dladdr((const void *)getauxval(AT_BASE), &linker)
               ? linker.dli_fname
               : NULL;
}

static char *agent_line(void) {
    char *path = own_path();
    bool is_usable = path;
    for (const char *c = path; is_usable && *c; c++)
        is_usable = is_plain(*c) || strchr(",=%~", *c);
    char *settings = encode_settings();
    char *library = preload_list(NULL);
    const char *linker = dynamic_linker();
    char *line = NULL;
    if (is_usable && linker)
        line = formatted("%s --preload %s " AGENT_CARRIER " " AGENT_VARIABLE "=%s " AGENT_VARIABLE
                         "=%s",
                         linker, library, path, settings);
    else if (is_usable)
        line = formatted("%s " AGENT_COMMAND " %s", path, settings);
    free(library);
    free(settings);
    free(path);
    return line;
}

/* The settings are the last word of an enclosing run's agent. NULL if nothing follows that. */
static const char *after_outer_agent(const char *value) {
    const char *settings = value ? strstr(value, "," RUN_VARIABLE "=") : NULL;
    const char *space = settings ? strchr(settings, ' ') : NULL;
    return space ? space + 1 : settings ? NULL : value;
}

static char *users_value(const char *variable_name, const char *parameter, char **command) {
    const char *value = after_outer_agent(variable(variable_name));
    return value ? copy_of(value) : mca_from_files(parameter, command);
}

static void set_agent(const char *variable_name, const char *agent, const char *next) {
    char *value = next ? formatted("%s %s", agent, next) : copy_of(agent);
    set_variable(variable_name, value);
    free(value);
}

/* Our agent goes in front of the user's, which then runs as it would have. */
static void set_rank_agent(const struct version *version, const char *agent, char **command) {
    char *name = formatted("%s%s", version->variable_prefix, version->rank_agent);
    char *theirs = users_value(name, version->rank_agent, command);
    set_agent(name, agent, theirs);
    free(theirs);
    free(name);
}

/* The user's own agent is left alone: it may be shell code, which nothing can be put in front of.
 */
static void set_daemon_agent(const struct version *version, const char *agent, char **command) {
    char *name = formatted("%s%s", version->variable_prefix, version->daemon_agent);
    char *theirs = users_value(name, version->daemon_agent, command);
    if (!theirs || strcmp(theirs, version->daemon) == 0)
        set_agent(name, agent, version->daemon);
    free(theirs);
    free(name);
}

char *agent_install(char **command) {
    char *agent = agent_line();
    for (size_t i = 0; agent && i < COUNT_OF(versions); i++) {
        set_rank_agent(&versions[i], agent, command);
        set_daemon_agent(&versions[i], agent, command);
    }
    return agent;
}

/* Unless it carries on a variable of the user's, which goes before all files. */
static void withdraw_agent(const struct version *version, const char *parameter, char *launcher) {
    char *name = formatted("%s%s", version->variable_prefix, parameter);
    const char *value = variable(name);
    const char *theirs = after_outer_agent(value);
    char *in_files = mca_from_files(parameter, (char *[]){launcher, NULL});
    if (theirs != value && (!theirs || strcmp(theirs, in_files ? in_files : version->daemon) == 0))
        unsetenv(name);
    free(in_files);
    free(name);
}

int agent_retune(const char *path, char **command) {
    for (size_t i = 0; i < COUNT_OF(versions); i++) {
        withdraw_agent(&versions[i], versions[i].rank_agent, command[0]);
        withdraw_agent(&versions[i], versions[i].daemon_agent, command[0]);
    }
    if (preload_install())
        free(agent_install(command));
    execv(path, command);
    return cannot_execute(path, errno);
}

static void try_folders(const char *folders, char **command) {
    char *copy = copy_of(folders ? folders : "");
    char *rest = NULL;
    for (char *folder = strtok_r(copy, ":", &rest); folder; folder = strtok_r(NULL, ":", &rest)) {
        char *path = formatted("%s/%s", folder, command[0]);
        execv(path, command);
        free(path);
    }
    free(copy);
}

int agent_main(const char *settings, char **command) {
    apply_settings(settings);
    /* Without the library the job still runs, and the run reports the missing journals. */
    preload_install();
    /* We get the name as it was typed, so we search as Open MPI does: --path, PATH, then here. */
    bool bare = !strchr(command[0], '/');
    if (bare)
        try_folders(variable("OMPI_exec_path"), command);
    execvp(command[0], command);
    int cause = errno;
    if (bare)
        try_folders(".", command);
    return cannot_execute(command[0], cause);
}
